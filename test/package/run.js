import { execFile } from 'node:child_process';
import { delimiter } from 'node:path';
import { promisify } from 'node:util';

const PATIENCE_MS = 600_000;

/** A user's environment: without what `npm run` adds to reach this checkout. */
export const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(npm_(package|lifecycle|config_local_prefix)|INIT_CWD$|GIT_|SKIP_BUILD$)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_prefer_offline: 'true',
};

/** Runs a program to its end and gives its output. A failure shows all that it printed. */
export async function run(cwd, program, ...args) {
  return (await execute(cwd, program, args)).stdout;
}

/** Runs `npm install`, and gives the packages that its warnings name. */
export async function npmInstall(cwd, ...args) {
  const { stderr } = await execute(cwd, 'npm', ['install', '--loglevel=warn', ...args]);
  const warnings = stderr.split('\n').filter((line) => line.startsWith('npm warn'));
  return warnings.flatMap((line) => line.match(/[\w@/.-]+@\d[\w.-]*/g) ?? []);
}

async function execute(cwd, program, args) {
  const options = { cwd, env, timeout: PATIENCE_MS, maxBuffer: 2 ** 26 };
  try {
    const running = promisify(execFile)(program, args, options);
    running.child.stdin.end();
    return await running;
  } catch (error) {
    throw new Error(`In ${cwd}: ${error.message}\n${error.stdout}`);
  }
}

/** Waits for all the work, so that none is left running, and then throws every failure. */
export async function together(work) {
  const results = await Promise.allSettled(work);
  const failures = results.filter(({ status }) => status === 'rejected');
  if (failures.length > 0) throw new Error(failures.map(({ reason }) => reason.stack).join('\n\n'));
  return results.map(({ value }) => value);
}
