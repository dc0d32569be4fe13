// Builds dist/ as ESM and CommonJS, unless nothing has changed since the last build.
//   --sample     also build the sample app
//   --no-check   skip type checking, which is most of the time
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { buildConsole, consoleInputs, linkConsole } from './build-console.js';
import { buildSchematics } from './build-schematics.js';
import { root, sourceFiles } from './files.js';
import { installMissing } from './install.js';

const { values: flags } = parseArgs({
  options: { sample: { type: 'boolean' }, 'no-check': { type: 'boolean' } },
});
const check = !flags['no-check'];
const libraryInputs = [
  ...sourceFiles(['src', 'lib']),
  ...consoleInputs(),
  'package-lock.json',
  'scripts/build-console.js',
  'scripts/build-schematics.js',
  'scripts/build.js',
  'tsconfig.json',
  'tsconfig.cjs.json',
];

try {
  installMissing();
  await build('dist', libraryInputs, compileLibrary);
  if (flags.sample) {
    const inputs = [
      ...sourceFiles(['sample-app/src', 'sample-app/demo']),
      'sample-app/tsconfig.json',
    ];
    await build('sample-app/dist', [...libraryInputs, ...inputs], (folder) =>
      tsc('sample-app/tsconfig.json', folder),
    );
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}

/** Compiles elsewhere and then swaps, so that a failed build leaves nothing half written. */
async function build(target, inputs, compile) {
  const fingerprint = fingerprintOf(inputs);
  if (isCurrent(target, fingerprint)) return;
  console.error(`Building ${target}...`);
  fs.mkdirSync(join(root, '.cache'), { recursive: true });
  const work = fs.mkdtempSync(join(root, '.cache', 'build-'));
  try {
    await compile(join(work, 'new'));
    fs.writeFileSync(join(work, 'new', '.stamp'), stamp(fingerprint, check));
    // Another process may have built the same, and be running from it by now.
    if (isCurrent(target, fingerprint)) return;
    if (fs.existsSync(join(root, target))) fs.renameSync(join(root, target), join(work, 'old'));
    fs.renameSync(join(work, 'new'), join(root, target));
  } finally {
    fs.rmSync(work, { recursive: true, force: true });
  }
}

async function compileLibrary(folder) {
  const results = await Promise.allSettled([
    tsc('tsconfig.json', join(folder, 'esm')),
    tsc('tsconfig.cjs.json', join(folder, 'cjs')),
    buildConsole(join(folder, 'cjs')),
  ]);
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  fs.writeFileSync(join(folder, 'cjs', 'package.json'), '{ "type": "commonjs" }\n');
  linkConsole(join(folder, 'cjs'));
  fs.chmodSync(join(folder, 'esm/src/cli/main.js'), 0o755);
  buildSchematics(join(folder, 'cjs'));
  await writeWorkflowSchema(folder);
}

async function writeWorkflowSchema(folder) {
  const load = (file) => import(pathToFileURL(join(folder, 'esm/lib/graph', file)).href);
  const { CALL_KINDS } = await load('graph.js');
  const { graphSchema } = await load('format/index.js');
  // An editor cannot know which optional modules an app has, so their kinds are allowed too.
  const agent = { key: 'agent', noun: 'agent', description: 'Runs an agent' };
  const text = JSON.stringify(graphSchema([...CALL_KINDS, agent]), null, 2);
  fs.writeFileSync(join(folder, 'workflow.schema.json'), `${text}\n`);
}

async function tsc(project, outDir) {
  const args = ['node_modules/typescript/bin/tsc', '-p', project, '--outDir', outDir];
  if (!check) args.push('--noCheck');
  const [code] = await once(
    spawn(process.execPath, args, { cwd: root, stdio: ['ignore', 2, 2] }),
    'exit',
  );
  if (code !== 0) throw new Error(`${project} did not compile.`);
}

function isCurrent(target, fingerprint) {
  const file = join(root, target, '.stamp');
  const last = fs.existsSync(file) && fs.readFileSync(file, 'utf8');
  return last === stamp(fingerprint, true) || last === stamp(fingerprint, check);
}

function stamp(fingerprint, checked) {
  return `${fingerprint} ${checked ? 'checked' : 'unchecked'}\n`;
}

function fingerprintOf(files) {
  const hash = createHash('sha256');
  for (const file of files) hash.update(`\0${file}\0`).update(fs.readFileSync(join(root, file)));
  return hash.digest('hex');
}
