import { bootError } from './remotes-rules.js';

const PEER = '@modelcontextprotocol/client';

/** The official client. */
export type Sdk = typeof import('@modelcontextprotocol/client') &
  typeof import('@modelcontextprotocol/client/stdio');

/** Loads the optional peer, or fails the boot. */
export async function loadSdk(): Promise<Sdk> {
  try {
    const client = await import('@modelcontextprotocol/client');
    const stdio = await import('@modelcontextprotocol/client/stdio');
    return { ...client, ...stdio };
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).endsWith('MODULE_NOT_FOUND')) throw error;
    throw bootError(`it needs the package ${PEER}. Run: npm install ${PEER}`);
  }
}
