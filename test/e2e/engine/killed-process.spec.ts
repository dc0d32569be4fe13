import { afterAll, expect, it } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { until } from '../../support/until.js';
import { useStorage } from './harness.js';

const storage = useStorage();
const children: any[] = [];

// Below node_modules, so that the compiled files find their packages.
mkdirSync('node_modules/.cache', { recursive: true });
const folder = mkdtempSync('node_modules/.cache/replica-');

afterAll(() => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(folder, { recursive: true });
});

function compile() {
  const sources = ['lib/engine', 'lib/values', 'src/storage'].flatMap((root) =>
    readdirSync(root, { recursive: true }).map((file) => join(root, String(file))),
  );
  const compilerOptions = { module: ts.ModuleKind.ESNext, target: ts.ScriptTarget.ES2023 };
  for (const file of [
    ...sources,
    'test/support/database.ts',
    'test/e2e/engine/replica-process.ts',
  ]) {
    if (!file.endsWith('.ts')) continue;
    const target = join(folder, file.replace(/ts$/, 'js'));
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, ts.transpile(readFileSync(file, 'utf8'), compilerOptions));
  }
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
}

function replica(task) {
  const script = join(folder, 'test/e2e/engine/replica-process.js');
  const child = spawn(process.execPath, [script, storage.url, task], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  children.push(child);
  const running = { child, output: '', closed: once(child, 'close') };
  child.stdout.on('data', (chunk) => (running.output += chunk));
  return running;
}

it("resumes a killed process's run in another, which then exits by itself", async () => {
  compile();
  const killed = replica('start');
  const [, runId] = await until(() => /second (.+)\n/.exec(killed.output));
  killed.child.kill('SIGKILL');
  await killed.closed;

  const next = replica(runId);
  expect(await next.closed).toEqual([0, null]);
  expect(killed.output).toBe(`first\nsecond ${runId}\n`);
  expect(next.output).toBe(`second ${runId}\nthird\ncompleted\n`);
}, 60_000);
