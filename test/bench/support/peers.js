import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const home = fileURLToPath(new URL('..', import.meta.url));
const manifestIn = (...folder) => {
  const file = join(home, ...folder, 'package.json');
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
};

/** Installs the peers, unless they are there at their pinned versions, and gives those versions. */
export function installPeers() {
  const pinned = manifestIn().dependencies;
  const isThere = ([name, version]) => manifestIn('node_modules', name).version === version;
  if (!Object.entries(pinned).every(isThere)) {
    console.error('Installing the peers...');
    const args = ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    execFileSync('npm', args, { cwd: home, stdio: ['ignore', 2, 2] });
  }
  return pinned;
}
