import { McpConfigurationError } from '../../options/configuration-error.js';

let loading: Promise<typeof import('ai')> | undefined;

/** The AI SDK, which the app installs. */
export function loadSdk(): Promise<typeof import('ai')> {
  loading ??= import('ai').catch((error: NodeJS.ErrnoException) => {
    if (!String(error.code).endsWith('MODULE_NOT_FOUND')) throw error;
    throw new McpConfigurationError([
      `McpAgentsModule: the AI SDK cannot be loaded (${error.message.split('\n')[0]}). Run: npm install ai`,
    ]);
  });
  return loading;
}
