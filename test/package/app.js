// What a user does in an app of their own, and what must then be true.
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { root } from '../../scripts/root.js';
import { npmInstall, run } from './run.js';

const NAME = 'nest-durable-mcp';
const BARE_MODULE = `import { Module } from '@nestjs/common';

@Module({})
export class AppModule {}
`;

const readJson = (...path) => JSON.parse(fs.readFileSync(join(...path), 'utf8'));
const bin = (folder, name, ...args) =>
  run(folder, join(folder, 'node_modules/.bin', name), ...args);

/** What npm warned of in each app before the package was in it. */
const ownWarnings = new Map();

/** Makes an app from the shared sources and the settings for one version of Nest. */
export async function create(folder, name) {
  for (const part of ['app', name]) {
    fs.cpSync(join(root, 'test/package', part), folder, { recursive: true });
  }
  ownWarnings.set(folder, await npmInstall(folder));
}

/** Installs a tarball or a git URL, and sees that no warning or optional peer came along. */
export async function install(folder, source) {
  const warnings = await npmInstall(folder, source);
  assert.deepEqual(
    warnings.filter((name) => !ownWarnings.get(folder).includes(name)),
    [],
  );
  const { packages } = readJson(folder, 'package-lock.json');
  const optional = Object.keys(readJson(root, 'package.json').peerDependenciesMeta);
  const installed = Object.keys(packages).map((path) => path.split('node_modules/').at(-1));
  assert.deepEqual(
    optional.filter((peer) => installed.includes(peer)),
    [],
    'An optional peer was installed.',
  );
}

/** Installs the package afresh from another source, which must give the same files. */
export async function reinstall(folder, source) {
  const before = installedFiles(folder);
  await run(folder, 'npm', 'uninstall', NAME);
  await install(folder, source);
  assert.deepEqual(installedFiles(folder), before);
}

/** The digest of each file. Types are only listed, since a build without checks words them otherwise. */
function installedFiles(folder) {
  const home = join(folder, 'node_modules', NAME);
  const files = fs
    .readdirSync(home, { recursive: true })
    .filter((path) => !path.startsWith('node_modules') && fs.statSync(join(home, path)).isFile());
  const digestOf = (path) =>
    path.endsWith('.d.ts') || hash('sha1', fs.readFileSync(join(home, path)));
  return Object.fromEntries(files.map((path) => [path, digestOf(path)]));
}

/** Runs `nest add` on a bare root module, and then both generators on the app's own. */
export async function generate(folder) {
  const file = join(folder, 'src/app.module.ts');
  const add = async () => {
    await bin(folder, 'nest', 'add', NAME, '--skip-install');
    return fs.readFileSync(file, 'utf8');
  };
  fs.writeFileSync(file, BARE_MODULE);
  assert.match(await add(), /McpModule\.forRoot\(/);
  fs.renameSync(file, join(folder, 'src/added.module.ts'));

  const own = fs.readFileSync(join(root, 'test/package/app/src/app.module.ts'), 'utf8');
  fs.writeFileSync(file, own);
  assert.equal(await add(), own);
  await bin(folder, 'nest', 'generate', '-c', NAME, 'tool', 'greeting');
  await bin(folder, 'nest', 'generate', '-c', NAME, 'workflow', 'onboarding');
}

/** Compiles the app, with its tests, against the installed types. */
export async function compile(folder) {
  fs.rmSync(join(folder, 'dist'), { recursive: true, force: true });
  await run(folder, 'npm', 'run', 'build');
}

/** Runs the installed command on the compiled app. */
export async function list(folder) {
  const table = await bin(folder, NAME, 'list', 'dist/src/app.module.js');
  for (const tool of [/shop_price/, /wf_order/, /greeting/, /wf_onboarding/]) {
    assert.match(table, tool);
  }
}

/** Runs the app's own spec and the two generated ones. */
export async function test(folder) {
  const options = ['--runInBand', '--json', '--testTimeout=120000'];
  const results = JSON.parse(await run(folder, 'npm', '-s', 'test', '--', ...options));
  assert.equal(results.numPassedTestSuites, 3);
}
