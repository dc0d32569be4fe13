import { McpConfigurationError } from './configuration-error.js';

/** Has `load` import optional peers. A missing one fails the boot with the command that installs it. */
export async function importPeers<T>(
  module: string,
  packages: string[],
  load: () => Promise<T>,
): Promise<T> {
  try {
    return await load();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!String(code).endsWith('MODULE_NOT_FOUND')) throw error;
    // What is missing may also be a peer of theirs, which only the cause names.
    const cause = message.split('\n')[0];
    throw new McpConfigurationError([
      `${module}: it needs ${packages.join(' and ')} (${cause}). Run: npm install ${packages.join(' ')}`,
    ]);
  }
}

/**
 * Fails the boot for a peer that is too old. `package.json` accepts any version of an optional
 * peer, since npm would refuse to install beside an older one that the app has for other uses.
 */
export function refuseOldPeer(module: string, name: string, least: string): never {
  throw new McpConfigurationError([
    `${module}: it needs ${name} ${least} or later. Run: npm install ${name}@latest`,
  ]);
}
