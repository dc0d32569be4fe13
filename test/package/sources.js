// The two ways in which a user gets the package, both made from the work tree as it is now.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from '../../scripts/root.js';
import { run } from './run.js';

/** Copies the files that git would commit, so that nothing built or ignored goes along. */
export async function snapshot(folder) {
  const listed = await run(root, 'git', 'ls-files', '-z', '-co', '--exclude-standard');
  for (const file of listed.split('\0')) {
    if (file && fs.existsSync(join(root, file))) fs.cpSync(join(root, file), join(folder, file));
  }
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  await run(folder, 'git', 'init', '--quiet');
  await run(folder, 'git', 'add', '--all');
  await run(folder, 'git', ...identity, 'commit', '--quiet', '--no-gpg-sign', '-m', 'Snapshot');
  return `git+${pathToFileURL(folder).href}`;
}

/** Packs a snapshot as a release would, and gives the tarball's path. */
export async function pack(folder) {
  fs.symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction');
  const [{ filename }] = JSON.parse(await run(folder, 'npm', 'pack', '--json'));
  return join(folder, filename);
}
