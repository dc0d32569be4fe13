import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';

const MARK = 'NEST_DURABLE_MCP_SHIELDED';
const [INPUT, OUTPUT] = [3, 4] as const;

/**
 * Runs this command again in a process whose stdout is our stderr, and relays `source` and the output on pipes
 * of its own. Patching `process.stdout` would miss loggers such as pino, which write to the
 * descriptor, and the app's own child processes. Gives the exit code.
 */
export async function runShielded(source?: Readable): Promise<number> {
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    env: { ...process.env, [MARK]: '1' },
    stdio: ['ignore', 2, 2, 'pipe', 'pipe'],
    windowsHide: true,
  });
  const input = child.stdio[INPUT] as Writable;
  const output = child.stdio[OUTPUT] as Readable;
  // The child may end before it has read everything, and its exit code says why.
  source?.pipe(input).on('error', () => undefined);
  output.pipe(process.stdout).on('error', () => {
    output.resume();
    child.kill();
  });
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, 'close')) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}

/** The command's own streams, in the process that `runShielded` has started. */
export function shieldedStreams() {
  if (!process.env[MARK]) return undefined;
  delete process.env[MARK];
  const input = new Socket({ fd: INPUT, readable: true, writable: false });
  const output = new Socket({ fd: OUTPUT, readable: false, writable: true });
  const broken = new Promise((resolve) => output.on('error', resolve));
  return { input, output, broken };
}
