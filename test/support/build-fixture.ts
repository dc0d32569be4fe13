import { execFile, fork } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

// The soak runs this file from among the built fixtures.
const root = fileURLToPath(new URL('../..', import.meta.url.replace('/.cache/fixtures/', '/')));
const fixtures = join(root, '.cache/fixtures');
const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: root });

/** Long enough for `buildFixture` when the package has to be built too. */
export const BUILD_TIMEOUT = 180_000;

/**
 * Makes a TypeScript file (a path from the project's root) runnable by plain Node, and gives the
 * path to run. It gets the built package, by name or from src/, which is rebuilt if it is stale.
 */
export async function buildFixture(entry) {
  await node('scripts/build.js', '--no-check');
  const built = join(fixtures, entry.replace(/\.ts$/, '.js'));
  if (!isFresh(built)) await node('scripts/build-fixture.js', entry);
  return built;
}

/** Whether a built file and those it imports are newer than their sources. */
function isFresh(built, seen = new Set()) {
  if (seen.has(built)) return true;
  seen.add(built);
  const source = join(root, relative(fixtures, built)).replace(/\.js$/, '.ts');
  const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? NaN;
  if (!(changedAt(built) > changedAt(source))) return false;
  const imports = readFileSync(built, 'utf8').matchAll(/['"](\.\.?\/[^'"]+\.js)['"]/g);
  return [...imports].every(([, path = '']) => isFresh(join(dirname(built), path), seen));
}

/**
 * Runs a built fixture in a process of its own, and waits until it calls `process.send(ready)`.
 * `kill()` sends SIGKILL, or the given signal, and waits for the process to end.
 */
export async function startFixture(file, env = {}) {
  const child = fork(file, { env: { ...process.env, ...env }, execArgv: [], silent: true });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (text) => (output += text));
  const exited = new Promise((resolve) => child.once('close', resolve));
  const ready: any = await new Promise((resolve, reject) => {
    child.once('message', resolve).once('error', reject);
    void exited.then((code) => reject(new Error(`The fixture ended with ${code}:\n${output}`)));
  });
  const kill = async (signal: NodeJS.Signals = 'SIGKILL') => {
    child.kill(signal);
    await exited;
  };
  return { ready, child, exited, kill, output: () => output };
}
