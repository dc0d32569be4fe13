import type { Connections } from '../connections/connections.js';
import type { Database } from '../database.js';
import { executorOn, type Executor } from '../executor.js';
import { sql } from '../sql.js';

type Work = (executor: Executor) => Promise<void>;

const POSTGRES_LOCK = sql.raw('7308604897068083537');
// MySQL's locks span the server, and their names are limited to 64 characters.
const MYSQL_LOCK = sql`CONCAT('nest-durable-mcp:', LEFT(SHA2(DATABASE(), 256), 32))`;
const MYSQL_WAIT_SECONDS = 600;

/** Lets one replica migrate at a time. The lock ends with its connection, so a crash frees it. */
export function withMigrationLock(
  database: Database,
  connections: Connections,
  work: Work,
): Promise<void> {
  switch (database.dialect.name) {
    case 'postgres':
      return database.transaction(async (tx) => {
        await tx.query(sql`SELECT pg_advisory_xact_lock(${POSTGRES_LOCK})`);
        await work(tx);
      }, 'READ COMMITTED');
    case 'mysql':
      return connections.use((runner) => withNamedLock(executorOn(runner, database.dialect), work));
    case 'sqlite':
      // Every statement is safe to repeat, and a transaction here would take in the host's writes.
      return work(database);
  }
}

async function withNamedLock(executor: Executor, work: Work): Promise<void> {
  const [lock] = await executor.query<{ taken: number | string | null }>(
    sql`SELECT GET_LOCK(${MYSQL_LOCK}, ${MYSQL_WAIT_SECONDS}) AS taken`,
  );
  if (Number(lock?.taken) !== 1) {
    throw new Error(
      `Another replica has been migrating McpModule's tables for over ${MYSQL_WAIT_SECONDS} s. ` +
        'Start this one again when it has finished.',
    );
  }
  try {
    await work(executor);
  } finally {
    // This fails only on a lost connection, which has freed the lock.
    await executor.query(sql`SELECT RELEASE_LOCK(${MYSQL_LOCK})`).catch(() => undefined);
  }
}
