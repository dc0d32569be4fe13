import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';

async function withClient(url, work) {
  const { Redis } = await import('ioredis');
  const client = new Redis(url, { retryStrategy: () => null });
  try {
    return await work(client);
  } finally {
    client.disconnect();
  }
}

/** The module's options for a server that others use too. `clear` removes only this prefix's keys. */
export function useSharedRedis(connection) {
  const prefix = `mcp_test_${randomBytes(6).toString('hex')}`;
  const clear = () =>
    withClient(connection, async (client) => {
      for await (const keys of client.scanStream({ match: `${prefix}:*`, count: 1000 }))
        if (keys.length > 0) await client.unlink(keys);
    });
  return { options: { connection, prefix }, clear };
}

/** A `redis-server` of the caller's own on a loopback port. It saves nothing, so `down` empties it. */
export async function startRedis() {
  const port = await freePort();
  const url = `redis://127.0.0.1:${port}`;
  let server, exited;

  async function up() {
    const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', ''];
    server = spawn('redis-server', args, { cwd: tmpdir(), stdio: ['ignore', 'pipe', 'ignore'] });
    exited = new Promise((resolve) => server.once('close', resolve));
    let output = '';
    await new Promise<void>((resolve, reject) => {
      server.once('error', (cause) => reject(new Error('Install redis-server.', { cause })));
      void exited.then(() => reject(new Error(`redis-server ended:\n${output}`)));
      server.stdout.on('data', (text) => (output += text).includes('Ready to accept') && resolve());
    });
  }

  async function down() {
    server.kill('SIGKILL');
    await exited;
  }

  await up();
  const call = (...command) => withClient(url, (client) => client.call(...command));
  return { url, port, up, down, call };
}

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address() as any;
  await once(probe.close(), 'close');
  return port;
}
