import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import libsql from 'libsql';
import { DataSource } from 'typeorm';

const serverUrl = process.env.TEST_DATABASE_URL;

/** The database that this run of the suite uses: SQLite unless TEST_DATABASE_URL is set. */
export const dialect = !serverUrl
  ? 'sqlite'
  : serverUrl.startsWith('postgres')
    ? 'postgres'
    : 'mysql';

/** TypeORM options for a server's URL or an SQLite file's path. */
export function connectionOptions(url): any {
  if (url.startsWith('postgres')) return { type: 'postgres', url };
  if (url.startsWith('mariadb:')) return { type: 'mariadb', url };
  // A test's server has no TLS, without which MySQL 8 needs this to check a password.
  if (url.startsWith('mysql:'))
    return { type: 'mysql', url, extra: { allowPublicKeyRetrieval: true } };
  // Tests kill processes and never the machine, so a commit need not wait for the disk.
  const prepareDatabase = (native) => native.exec('PRAGMA synchronous = OFF');
  return { type: 'better-sqlite3', driver: libsql, database: url, prepareDatabase };
}

/** An empty database of the test's own. `url` can be handed to a child process. */
export async function createDatabase() {
  if (!serverUrl) {
    const folder = mkdtempSync(join(tmpdir(), 'mcp-test-'));
    const url = join(folder, 'test.sqlite');
    const drop = async () => rmSync(folder, { recursive: true, force: true });
    return { url, options: connectionOptions(url), drop };
  }
  const name = `mcp_test_${randomBytes(6).toString('hex')}`;
  await onServer(`CREATE DATABASE ${name}`);
  const url = Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
  const force = dialect === 'postgres' ? ' WITH (FORCE)' : '';
  return {
    url,
    options: connectionOptions(url),
    drop: () => onServer(`DROP DATABASE IF EXISTS ${name}${force}`),
  };
}

async function onServer(sql) {
  const server = await new DataSource(connectionOptions(serverUrl)).initialize();
  try {
    await server.query(sql);
  } finally {
    await server.destroy();
  }
}
