import type { NewRun, RunRecord } from '../../../lib/engine/index.js';
import type { Database, WriteKind } from '../database.js';
import { sql } from '../sql.js';
import { fitName } from '../text.js';
import { toRun, type RunRow } from './rows.js';

/** Stores new runs. For one whose key is taken, gives the run that has it. */
export const starts: WriteKind<NewRun, RunRecord | undefined> = {
  bytes: ({ run }) => run.input.length,

  async flush(database, items) {
    await insert(database, items);
    const holders = await findByKey(
      database,
      items.flatMap(({ startKey }) => startKey ?? []),
    );
    return items.map(({ run, startKey }) => {
      if (startKey === undefined) return undefined;
      const holder = holders.get(startKey);
      if (!holder) throw new Error(`The run that had the key of run ${run.id} is gone.`);
      return holder.id === run.id ? undefined : toRun(holder);
    });
  },
};

async function insert(database: Database, items: NewRun[]): Promise<void> {
  const { dialect } = database;
  // Replicas that insert the same keys must take them in the same order, or they deadlock.
  const sorted = items.toSorted((a, b) => compare(a.startKey ?? '', b.startKey ?? ''));
  const rows = sorted.map(
    ({ run, startKey, lease }) => sql`(
      ${run.id}, ${run.workflow}, ${run.version}, ${run.status}, ${JSON.stringify(run.principal)},
      ${fitName(run.principal.id)}, ${run.principal.tenant && fitName(run.principal.tenant)},
      ${startKey}, ${run.parentId}, ${run.depth}, ${run.traceparent},
      ${run.input}, 0, 0, 0, ${run.createdAt}, ${lease?.token},
      ${dialect.now} + ${lease?.duration ?? 0})`,
  );
  // A conflict is either a taken key or this very write, repeated.
  const onConflict =
    dialect.name === 'mysql' ? dialect.insertIgnore(['id']) : sql`ON CONFLICT DO NOTHING`;
  await database.execute(sql`
    INSERT INTO ${database.table('runs')}
      (id, workflow, version, status, principal, principal_id, tenant, start_key, parent_id, depth,
      traceparent, input, signals, cancel_requested, takeovers, created_at, token, due_at)
    VALUES ${sql.join(rows)} ${onConflict}`);
}

async function findByKey(database: Database, keys: string[]): Promise<Map<string | null, RunRow>> {
  if (keys.length === 0) return new Map();
  const rows = await database.query<RunRow>(
    sql`SELECT * FROM ${database.table('runs')} WHERE start_key IN (${sql.join(keys)})`,
  );
  return new Map(rows.map((row) => [row.start_key, row]));
}

function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
