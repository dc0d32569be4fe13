import { importPeers } from '../../options/import-peers.js';

let loading: Promise<typeof import('ai')> | undefined;

/** The AI SDK, which the app installs. */
export function loadSdk(): Promise<typeof import('ai')> {
  return (loading ??= importPeers('McpAgentsModule', ['ai'], () => import('ai')));
}
