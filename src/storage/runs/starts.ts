import type { NewRun, RunRecord } from '../../../lib/engine/index.js';
import { digest } from '../../../lib/values/digest.js';
import { BatchInsert } from '../batch-insert.js';
import type { Executor } from '../connections/executor.js';
import type { Database, WriteKind } from '../database.js';
import type { Columns } from '../dialects/dialect.js';
import { sql } from '../sql.js';
import { SubjectIndex, withSubjects } from '../subject-index.js';
import { fitName } from '../text.js';
import { laneOf } from './lane.sorter.js';
import { principalText, type RunRow, toRun } from './rows.js';

const columns: Columns<NewRun> = {
  id: ['text', ({ run }) => run.id],
  workflow: ['text', ({ run }) => run.workflow],
  deployment: ['text', ({ run }) => run.deployment],
  run_key: ['text', ({ run }) => run.key],
  key_digest: ['text', ({ run }) => run.key && digest(run.key)],
  subjects: ['text', ({ run }) => run.subjects && JSON.stringify(run.subjects)],
  version: ['bigint', ({ run }) => run.version],
  status: ['text', ({ run }) => run.status],
  principal_id: ['text', ({ run }) => fitName(run.principal.id)],
  tenant: ['text', ({ run }) => run.principal.tenant && fitName(run.principal.tenant)],
  grant_id: ['text', ({ run }) => run.principal.grantId],
  start_key: ['text', ({ startKey }) => startKey],
  follows_id: ['text', ({ followsId }) => followsId],
  parent_id: ['text', ({ run }) => run.parentId],
  depth: ['bigint', ({ run }) => run.depth],
  queue: ['text', ({ run }) => run.queue],
  place: ['text', ({ run }) => run.place],
  scheduled_at: ['bigint', ({ run }) => run.scheduledAt],
  traceparent: ['text', ({ run }) => run.traceparent],
  trace_fields: ['payload', ({ run }) => run.traceFields && JSON.stringify(run.traceFields)],
  input: ['payload', ({ run }) => run.input],
  created_at: ['bigint', ({ run }) => run.createdAt],
  token: ['text', ({ lease }) => lease?.token],
  due_at: ['bigint', ({ lease, delay }) => lease?.duration ?? delay ?? 0],
  begins_at: ['bigint', ({ delay }) => delay || undefined],
  deadline_at: ['bigint', ({ run, delay = 0 }) => run.timeLeft && delay + run.timeLeft],
  lane: ['text', ({ run, lease }) => (lease || run.status !== 'running' ? null : laneFor(run))],
};
const INSERTS = { plain: insertOf(false), encrypted: insertOf(true) };

/** Stores new runs. For one whose key is taken, gives the run that has it. */
export const starts: WriteKind<NewRun, RunRecord | undefined> = {
  bytes: ({ run }) => run.input.length,

  flush(database, items) {
    const runs = items.map(({ run }) => run);
    return withSubjects(database, runs, (view) => store(view, items));
  },
};

async function store(database: Database, items: NewRun[]): Promise<(RunRecord | undefined)[]> {
  await insert(database, items);
  if (items.every(({ run, startKey }) => startKey === undefined && !run.subjects))
    return items.map(() => undefined);
  const keys = items.flatMap(({ startKey }) => startKey ?? []);
  const holders = await findByKey(database, keys);
  const earlier = items.map(({ run, startKey }) => {
    if (startKey === undefined) return undefined;
    const holder = holders.get(startKey);
    if (!holder) throw new Error(`The run that had the key of run ${run.id} is gone.`);
    return holder.id === run.id ? undefined : toRun(holder);
  });
  const created = items.filter(({ run }, index) => run.subjects && !earlier[index]);
  await new SubjectIndex(database).add(
    'runs',
    created.map(({ run: { id, principal, subjects } }) => ({
      id,
      tenant: principal.tenant,
      subjects,
    })),
  );
  return earlier;
}

/** Stores runs in the transaction of the change that they follow, but for those whose key is taken. */
export async function insertFollowUps(
  database: Database,
  tx: Executor,
  runs: NewRun[] = [],
): Promise<void> {
  // A statement each, since together they may be more than one can carry.
  for (const run of runs) await insert(database, [run], tx);
}

function insert(database: Database, items: NewRun[], on?: Executor): Promise<unknown> {
  // Replicas that insert the same keys must take them in the same order, or they deadlock.
  const sorted = items.toSorted((a, b) => compare(a.startKey ?? '', b.startKey ?? ''));
  return INSERTS[database.cipher.isOn ? 'encrypted' : 'plain'].send(database, sorted, on);
}

function insertOf(isEncrypted: boolean): BatchInsert<NewRun> {
  return new BatchInsert<NewRun>(
    'runs',
    { ...columns, principal: ['text', ({ run }) => principalText(run, { isEncrypted })] },
    {
      computed: ({ now }) => ({
        due_at: sql`${now} + batch.new_due_at`,
        begins_at: sql`${now} + batch.new_begins_at`,
        deadline_at: sql`${now} + batch.new_deadline_at`,
        signals: sql`0`,
        cancel_requested: sql`0`,
        takeovers: sql`0`,
      }),
      // A conflict is either a taken key or this very write, repeated.
      onConflict: (dialect) => dialect.insertIgnore(['id']),
    },
  );
}

async function findByKey(database: Database, keys: string[]): Promise<Map<string | null, RunRow>> {
  if (keys.length === 0) return new Map();
  const select = sql`SELECT * FROM ${database.table('runs')} WHERE start_key IN (${sql.join(keys)})`;
  let rows = await database.query<RunRow>(select);
  // In a transaction on MySQL, only a locking read finds a run that is newer than the snapshot.
  if (rows.length < new Set(keys).size)
    rows = await database.query<RunRow>(sql`${select} ${database.dialect.forShare}`);
  return new Map(rows.map((row) => [row.start_key, row]));
}

function laneFor({ principal: { id, tenant }, workflow, version }: RunRecord): string {
  return laneOf({
    tenant: tenant && fitName(tenant),
    principal_id: fitName(id),
    workflow,
    version,
  });
}

function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
