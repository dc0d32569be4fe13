import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';

const NEEDED = 22;
const prefix = resolve('.cache/node');
const installed = resolve(prefix, 'bin/node');

/** A Node that can run the suite, which needs a newer one than this package does. */
export function findNode() {
  const chosen = process.env.CONFORMANCE_NODE;
  if (chosen) {
    if (isNewEnough(chosen)) return chosen;
    throw new Error(`CONFORMANCE_NODE is '${chosen}', which is not Node ${NEEDED} or later.`);
  }
  return [process.execPath, installed].find(isNewEnough) ?? install();
}

function install() {
  console.error(`The suite needs Node ${NEEDED} or later. Installing one in .cache/node...`);
  const args = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge'];
  const { error } = spawnSync('micromamba', [...args, 'nodejs=24'], { stdio: ['ignore', 2, 2] });
  if (isNewEnough(installed)) return installed;
  throw new Error(
    `micromamba ${error ? 'could not be run' : 'did not install it'}. Run this command on Node ` +
      `${NEEDED} or later, or set CONFORMANCE_NODE to the path of such a Node.`,
  );
}

function isNewEnough(node) {
  const { stdout } = spawnSync(node, ['--version'], { encoding: 'utf8' });
  return Number(/^v(\d+)\./.exec(stdout ?? '')?.[1]) >= NEEDED;
}
