// npm runs this to build the package for an app that installs it from git. It also runs it after
// `npm ci` in a checkout, where it is skipped, since each script there builds what it needs.
// It is the `postprepare` script, since npm warns an app of a `prepare` script even in a tarball,
// where it never runs.
import { spawnSync } from 'node:child_process';
import { relative } from 'node:path';
import { root } from './root.js';

const { npm_command: command, INIT_CWD: startedIn } = process.env;

if (command !== 'ci' || relative(root, startedIn ?? '') !== '') {
  const args = ['scripts/build.js', '--no-check'];
  process.exitCode = spawnSync(process.execPath, args, { cwd: root, stdio: 'inherit' }).status ?? 1;
}
