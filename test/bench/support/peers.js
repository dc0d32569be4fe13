import { readFileSync } from 'node:fs';
import { installApart } from '../../../scripts/install.js';

/** Installs the peers, unless they are there at their pinned versions, and gives those versions. */
export function installPeers() {
  installApart('test/bench');
  return JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')).dependencies;
}
