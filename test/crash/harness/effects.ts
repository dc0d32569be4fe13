import { DataSource } from 'typeorm';
import { connectionOptions, dialect } from '../../support/database.js';

/** Makes the table in which the fixture leaves its side effects, and gives the connection. */
export async function createEffectsTable(url) {
  const connection = await new DataSource(connectionOptions(url)).initialize();
  // So that the test's reads and a replica's writes do not lock each other out.
  if (dialect === 'sqlite') await connection.query('PRAGMA journal_mode = WAL');
  const id = dialect === 'sqlite' ? 'INTEGER' : 'SERIAL';
  await connection.query(`
    CREATE TABLE effects (
      id ${id} PRIMARY KEY, tag VARCHAR(100), name VARCHAR(100), replica VARCHAR(100),
      step_key VARCHAR(500), at BIGINT
    )`);
  return connection;
}

/** The committed effects, oldest first. */
export async function readEffects(connections) {
  const tables = await Promise.all(
    connections.map((connection) => connection.query('SELECT * FROM effects ORDER BY id')),
  );
  return tables
    .flat()
    .map(({ tag, name, replica, step_key, at }) => ({ tag, name, replica, key: step_key, at: +at }))
    .sort((a, b) => a.at - b.at);
}

/** How often each name occurs among some effects. */
export function countByName(effects) {
  const counts: Record<string, number> = {};
  for (const { name } of effects) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}
