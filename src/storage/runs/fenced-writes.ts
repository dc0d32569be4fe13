import type { Checkpoint, Fence, RunEnd } from '../../../lib/engine/index.js';
import type { Database, WriteKind } from '../database.js';
import type { Executor } from '../connections/executor.js';
import { sql, type Sql } from '../sql.js';
import type { Columns, RunBatch } from '../dialects/dialect.js';
import { FencedStatement, live, owned } from './fenced-statement.js';
import { detailText } from './rows.js';

type CheckpointWrite = { fence: Fence; checkpoint: Checkpoint };
/** A run's end, on its way to the store. */
export type EndWrite = { fence: Fence; end: RunEnd };
type ParkWrite = { fence: Fence; signals: number; wakeAt?: number };

const STEP_KEY = ['run_id', 'name'];

const checkpointColumns: Columns<CheckpointWrite> = {
  name: ['text', ({ checkpoint }) => checkpoint.name],
  kind: ['text', ({ checkpoint }) => checkpoint.kind],
  status: ['text', ({ checkpoint }) => checkpoint.status],
  attempts: ['bigint', ({ checkpoint }) => checkpoint.attempts],
  result: ['payload', ({ checkpoint }) => checkpoint.result],
  report: ['payload', ({ checkpoint }) => checkpoint.report],
  failure: [
    'payload',
    ({ checkpoint }) => checkpoint.failure && JSON.stringify(checkpoint.failure),
  ],
  detail: ['payload', ({ checkpoint }) => detailText(checkpoint.detail)],
  wake_at: ['bigint', ({ checkpoint }) => checkpoint.wakeAt],
  inbox: [
    'text',
    ({ checkpoint }) => (checkpoint.status === 'waiting' ? checkpoint.detail.inbox : undefined),
  ],
  started_at: ['bigint', ({ checkpoint }) => checkpoint.startedAt],
  ended_at: ['bigint', ({ checkpoint }) => checkpoint.endedAt],
  ordinal: ['bigint', ({ checkpoint }) => checkpoint.ordinal],
};

/** What `endChanges` reads from its batch. */
export const endColumns: Columns<EndWrite> = {
  status: ['text', ({ end }) => end.status],
  output: ['payload', ({ end }) => end.output],
  failure: ['payload', ({ end }) => JSON.stringify(end.failure)],
  undo_status: ['text', ({ end }) => end.undo],
  ended_at: ['bigint', ({ end }) => end.endedAt],
};

const parkColumns: Columns<ParkWrite> = {
  signals: ['bigint', ({ signals }) => signals],
  wake_at: ['bigint', ({ wakeAt }) => wakeAt],
};

const bytes = ({ checkpoint: { result, report } }: CheckpointWrite) =>
  (result?.length ?? 0) + (report?.length ?? 0);

const STEP_NAMES = Object.keys(checkpointColumns);

// Without the share lock on `runs`, a stale owner could write while a takeover is still uncommitted.
function insertSteps(database: Database, runs: Sql, onConflict: Sql): Sql {
  const values = STEP_NAMES.map((name) => `batch.new_${name}`);
  return sql`
    INSERT INTO ${database.table('steps')} (run_id, ${sql.raw(STEP_NAMES.join(', '))})
    SELECT run.id, ${sql.raw(values.join(', '))} FROM ${runs}
    ${onConflict}`;
}

const firstWrite = new FencedStatement(checkpointColumns, live, (database, batch) => {
  const { dialect } = database;
  return insertSteps(database, dialect.shareRuns(batch), dialect.insertIgnore(STEP_KEY));
});

/** Records steps that have no row yet, and says of each whether its lease held. */
export const checkpoints: WriteKind<CheckpointWrite, boolean> = {
  bytes,
  flush: (database, items) => firstWrite.send(database, items),
};

function rewriteWith(shareRuns?: (batch: RunBatch) => Sql) {
  return new FencedStatement(checkpointColumns, live, (database, batch) => {
    const { dialect } = database;
    const changing = STEP_NAMES.filter((name) => !STEP_KEY.includes(name));
    const onConflict = dialect.upsertNewer(database.table('steps'), STEP_KEY, changing, 'ordinal');
    return insertSteps(database, shareRuns?.(batch) ?? dialect.shareRuns(batch), onConflict);
  });
}

const rewrite = rewriteWith();

/** The same for steps that may have one. A write that arrives late replaces nothing. */
export async function rewriteSteps(
  database: Database,
  items: CheckpointWrite[],
  on: Executor = database,
  shareRuns?: (batch: RunBatch) => Sql,
): Promise<boolean[]> {
  const statement = shareRuns ? rewriteWith(shareRuns) : rewrite;
  if (!database.dialect.countsReplacedTwice) return statement.send(database, items, on);
  const matched = await statement.count(database, items, on);
  // Such a count says something only of a lone item.
  return items.length === 1 ? [matched > 0] : statement.stillHeld(database, items, on);
}

/** `rewriteSteps`, for the writer. */
export const rewrites: WriteKind<CheckpointWrite, boolean> = { bytes, flush: rewriteSteps };

/** The assignments that end a run. */
export const endChanges = sql`
  status = batch.new_status, output = batch.new_output, failure = batch.new_failure,
  undo_status = batch.new_undo_status, ended_at = batch.new_ended_at, due_at = NULL`;

/** Ends runs. */
export const endRuns = new FencedStatement(endColumns, owned, ({ dialect }, batch) =>
  dialect.updateRuns(batch, endChanges),
);

/** `endRuns`, for the writer. */
export const ends: WriteKind<EndWrite, boolean> = {
  bytes: ({ end }) => end.output?.length ?? 0,
  flush: (database, items) => endRuns.send(database, items),
};

const park = new FencedStatement(parkColumns, live, ({ dialect }, batch) => {
  const isQuiet = sql`run.signals = batch.new_signals`;
  // A run that is being undone has no deadline any more.
  const wakeAt = sql`CASE
    WHEN run.failure IS NULL AND run.deadline_at <= COALESCE(batch.new_wake_at, run.deadline_at)
    THEN run.deadline_at ELSE batch.new_wake_at END`;
  const changes = sql`
    status = CASE WHEN ${isQuiet} THEN 'waiting' ELSE 'running' END,
    due_at = CASE WHEN ${isQuiet} THEN ${wakeAt} ELSE ${dialect.now} END,
    takeovers = 0, token = NULL`;
  return dialect.updateRuns(batch, changes);
});

/** Parks runs. One that has been signalled since its owner last looked is due at once instead. */
export async function parkRuns(
  database: Database,
  items: ParkWrite[],
  on: Executor = database,
): Promise<boolean[]> {
  await park.count(database, items, on);
  // Parked or taken over, the run is no longer its owner's.
  return items.map(() => true);
}

/** `parkRuns`, for the writer. */
export const parks: WriteKind<ParkWrite, boolean> = { flush: parkRuns };
