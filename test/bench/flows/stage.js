import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { startChild } from './child.js';

const server = process.env.BENCH_DATABASE_URL ?? 'postgres://postgres@127.0.0.1:5432/postgres';

/** Lends `work` new databases and child processes, and takes them away after it. */
export async function withStage(work) {
  const closers = [];
  const connect = async (connectionString) => {
    const client = new pg.Client({ connectionString });
    await client.connect();
    closers.push(() => client.end());
    return client;
  };
  const admin = await connect(server);
  const show = async (name) => `${name} ${(await admin.query(`SHOW ${name}`)).rows[0][name]}`;
  try {
    return await work({
      settings: async () =>
        `PostgreSQL ${await show('server_version')}, ${await show('fsync')}, ${await show('synchronous_commit')}`,
      async database() {
        const name = `mcp_bench_${randomBytes(6).toString('hex')}`;
        await admin.query(`CREATE DATABASE ${name}`);
        closers.push(() => admin.query(`DROP DATABASE ${name} WITH (FORCE)`));
        const url = Object.assign(new URL(server), { pathname: `/${name}` }).href;
        const client = await connect(url);
        return { url, query: async (...args) => (await client.query(...args)).rows };
      },
      async child(file, ...args) {
        const child = await startChild(file, ...args);
        closers.push(() => child.stop());
        return child;
      },
    });
  } finally {
    for (const close of closers.reverse()) await close();
  }
}
