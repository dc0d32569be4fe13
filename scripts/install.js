import { execSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './root.js';

/** Installs the dependencies, unless each is there at the version that the lock file names. */
export function installMissing() {
  if (isInstalled(root)) return;
  if (lstatSync(join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
    // npm would follow the link, and change the packages of the checkout that owns them.
    console.error('node_modules differs from the lock file. It is a link, so it is left as it is.');
    return;
  }
  console.error('Installing dependencies...');
  npm(root, 'install --include=dev');
}

/**
 * The same for a folder of packages that only some tests need. They ask for a later Node than the
 * project does, and those tests show that they work, so npm's warnings are left out.
 */
export function installApart(path) {
  const folder = join(root, path);
  if (!isInstalled(folder)) npm(folder, 'ci --ignore-scripts --loglevel=error');
}

function npm(cwd, args) {
  execSync(`npm ${args} --no-audit --no-fund`, { cwd, stdio: ['ignore', 2, 2] });
}

function isInstalled(folder) {
  const { packages } = readJson(folder, 'package-lock.json');
  const { dependencies, devDependencies } = readJson(folder, 'package.json');
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const path = `node_modules/${name}`;
    const locked = packages[path];
    return locked && readJson(folder, path, 'package.json')?.version === locked.version;
  });
}

function readJson(...path) {
  const file = join(...path);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}
