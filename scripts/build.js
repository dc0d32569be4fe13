// Installs what is missing, and brings dist/ up to date.
//   node scripts/build.js [--no-check] [--clean] [more tsc projects]
//   --no-check   skip type checking, which is most of the time
//   --clean      start afresh, since tsc keeps the output of a source that is gone
// With SKIP_BUILD set it does nothing, for a caller that has built everything and changes no source.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { installMissing } from './install.js';
import { takeBuildLock } from './lock.js';
import { root } from './root.js';

const { values: flags, positionals: projects } = parseArgs({
  options: { 'no-check': { type: 'boolean' }, clean: { type: 'boolean' } },
  allowPositionals: true,
});

if (process.env.SKIP_BUILD) process.exit();

installMissing();
await takeBuildLock();
if (flags.clean) rmSync(join(root, 'dist'), { recursive: true, force: true });

// Collecting garbage less often makes tsc faster.
const tsc = ['--max-semi-space-size=64', 'node_modules/typescript/bin/tsc', '--build'];
if (flags['no-check']) tsc.push('--noCheck');
const compiled = await Promise.all([
  succeeds(...tsc, 'tsconfig.esm.json', ...projects),
  succeeds(...tsc, 'tsconfig.cjs.json'),
]);
const isBuilt = compiled.every(Boolean) && (await succeeds('scripts/write-assets.js'));
if (!isBuilt) process.exitCode = 1;

/** Runs a Node program. Standard output is left to the caller, such as `npm pack --json`. */
async function succeeds(...args) {
  const child = spawn(process.execPath, args, { cwd: root, stdio: ['ignore', 2, 2] });
  const [code] = await once(child, 'exit');
  return code === 0;
}
