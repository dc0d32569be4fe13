import { execSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './root.js';

/** Installs the dependencies, unless each is there at the version that the lock file names. */
export function installMissing() {
  const { packages } = readJson('package-lock.json');
  const { dependencies, devDependencies } = readJson('package.json');
  const isInstalled = (name) => {
    const locked = packages[`node_modules/${name}`];
    return locked && readJson(`node_modules/${name}/package.json`)?.version === locked.version;
  };
  if (Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled)) return;
  if (lstatSync(join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
    // npm would follow the link, and change the packages of the checkout that owns them.
    console.error('node_modules differs from the lock file. It is a link, so it is left as it is.');
    return;
  }
  console.error('Installing dependencies...');
  execSync('npm install --include=dev --no-audit --no-fund', {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
}

function readJson(path) {
  const file = join(root, path);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}
