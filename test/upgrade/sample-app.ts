import { spawn } from 'node:child_process';
import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { JwtService } from '@nestjs/jwt';
import { clientsOf } from '../support/clients.js';
import { until } from '../support/until.js';

const secret = randomBytes(32).toString('hex');
const jwt = new JwtService({ secret });
const tokenOf = (role: string, aud = 'agent') => jwt.sign({ sub: role, roles: [role], aud });
const tokens = Object.fromEntries(['clerk', 'warehouse'].map((role) => [role, tokenOf(role)]));

export type SampleApp = Awaited<ReturnType<typeof startSampleApp>>;

/** Runs a built copy of the sample app in a process of its own. `closers` get what ends it. */
export async function startSampleApp(folder: string, settings: object, closers: (() => unknown)[]) {
  const env = {
    ...process.env,
    NODE_ENV: 'production',
    NO_COLOR: '1',
    PORT: '0',
    JWT_SECRET: secret,
    CARRIER_SECRET: secret,
    CARRIER_DELAY_MS: '0',
    WORKFLOW_LEASE: '3s',
    ...settings,
  };
  const child = spawn(process.execPath, ['dist/src/main.js'], { cwd: folder, env });
  const closed = once(child, 'close');
  const kill = () => (child.kill('SIGKILL'), closed);
  closers.push(kill);
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
  const origin: string = await until(() => {
    if (child.exitCode !== null) throw new Error(`The app did not boot:\n${log}`);
    return /listening on (\S+) /.exec(log)?.[1];
  }, 60_000);
  const mcp = clientsOf(`${origin}/mcp`, closers);

  /** A REST request by the manager in person, or by the carrier. One with a message is a POST. */
  async function request(path: string, message?: object) {
    const body = message && JSON.stringify(message);
    const headers = {
      authorization: `Bearer ${tokenOf('manager', 'back-office')}`,
      'content-type': 'application/json',
      'x-carrier-signature': createHmac('sha256', secret)
        .update(body ?? '')
        .digest('hex'),
    };
    const response = await fetch(origin + path, { method: body ? 'POST' : 'GET', headers, body });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} gave ${response.status}: ${text}`);
    return text && JSON.parse(text);
  }

  /** Calls a tool that must succeed, and gives its data. */
  async function call(tool: string, args: object = {}, role = 'clerk') {
    const { isError, text, data } = await mcp.call(tool, args, tokens[role]);
    if (isError) throw new Error(`${tool} failed: ${text}`);
    return data;
  }

  return { request, call, kill, tools: (role: string) => mcp.list(tokens[role]), log: () => log };
}
