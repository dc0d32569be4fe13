import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { afterAll, beforeAll, describe } from '@jest/globals';
import { transformFile } from '@swc/core';

/** The release that apps upgrade from. */
export const PREVIOUS = { version: '0.1.0', commit: '0a9c3c8c53c5157702231196162470edc4abdd09' };

/**
 * A group of tests that need the previous release. Without its commit they fail, except in a shallow
 * clone, which is not expected to have it: there they are skipped with a warning.
 */
export function describeUpgrade(title: string, tests: () => void) {
  const { version, commit } = PREVIOUS;
  const git = (...args: string[]) => spawnSync('git', args, { encoding: 'utf8' });
  if (git('cat-file', '-e', `${commit}^{commit}`).status === 0) return describe(title, tests);
  const message =
    `NOT TESTED: ${title}. It builds ${version} from commit ${commit}, which git cannot find ` +
    'here. Use a full clone, or run `git fetch --unshallow` in a shallow one.';
  if (git('rev-parse', '--is-shallow-repository').stdout?.trim() !== 'true')
    throw new Error(message);
  process.stderr.write(`\n${'!'.repeat(80)}\n${message}\n${'!'.repeat(80)}\n\n`);
  describe.skip(title, tests);
}

/**
 * Builds the previous release under .cache for a group of tests. Node resolves a package's own name
 * by the nearest package.json, so `nest-durable-mcp` is that release for a program in the folder
 * `previous`, and this checkout's build for one in `current`. Both use the root's node_modules,
 * and have the test programs in `fixtures`.
 */
export function usePreviousRelease() {
  const folders = { previous: '', current: '' };
  beforeAll(async () => {
    fs.mkdirSync('.cache', { recursive: true });
    folders.current = fs.mkdtempSync(resolve('.cache/upgrade-'));
    folders.previous = join(folders.current, PREVIOUS.version);
    unpack(folders.previous, ['package.json', 'src', 'lib', 'scripts', 'tsconfig.json']);
    for (const part of ['src', 'lib'])
      await transpile(join(folders.previous, part), join(folders.previous, 'dist/esm', part));
    execFileSync(process.execPath, ['scripts/build-console.js'], { cwd: folders.previous });
    for (const folder of Object.values(folders))
      fs.cpSync('.cache/fixtures', join(folder, 'fixtures'), { recursive: true });
  });
  afterAll(() => fs.rmSync(folders.current, { recursive: true, force: true }));
  return folders;
}

/** Writes these paths of the previous release into a folder. */
export function unpack(folder: string, paths: string[]) {
  const input = execFileSync('git', ['archive', PREVIOUS.commit, ...paths], { maxBuffer: 2 ** 26 });
  fs.mkdirSync(folder, { recursive: true });
  execFileSync('tar', ['-x'], { cwd: folder, input });
}

/** Turns a folder of TypeScript into ES modules, with no type check. */
export async function transpile(from: string, to: string) {
  const files = fs.readdirSync(from, { recursive: true, encoding: 'utf8' });
  const sources = files.filter((file) => file.endsWith('.ts') && !file.endsWith('.d.ts'));
  await Promise.all(
    sources.map(async (file) => {
      const { code } = await transformFile(join(from, file), {
        swcrc: false,
        jsc: {
          target: 'es2023',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true },
        },
      });
      const target = join(to, file.replace(/\.ts$/, '.js'));
      fs.mkdirSync(dirname(target), { recursive: true });
      fs.writeFileSync(target, code);
    }),
  );
}
