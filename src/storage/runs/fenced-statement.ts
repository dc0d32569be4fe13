import type { Fence } from '../../../lib/engine/index.js';
import { BatchStatement } from '../batch-statement.js';
import type { Executor } from '../connections/executor.js';
import type { Database } from '../database.js';
import type { Columns, RunBatch } from '../dialects/dialect.js';
import { sql, type Sql } from '../sql.js';

/**
 * The condition that a run has not ended. An ended run keeps its token, so its end can repeat.
 * Written as `IS NOT NULL`, it would let PostgreSQL find a run by reading the whole index of due ones.
 */
export const live = sql`COALESCE(run.due_at, -1) <> -1`;

/** The condition that a run has an owner, or has been ended by one. */
export const owned = sql`run.token IS NOT NULL`;

interface Fenced {
  fence: Fence;
}

/**
 * Writes for many runs, made by one statement that passes over each run whose token has changed.
 * In its SQL the runs table is `run`, and an item's values are `batch.new_<column>`.
 *
 * Every statement locks its runs in the order of their ids, so that checkpoints, ends and
 * heartbeats cannot deadlock with each other.
 */
export class FencedStatement<Item extends Fenced> {
  private readonly statement: BatchStatement<Item>;

  constructor(
    columns: Columns<Item>,
    private readonly condition: Sql,
    write: (database: Database, batch: RunBatch) => Sql,
  ) {
    const where = sql`run.id = batch.new_run AND run.token = batch.new_token AND ${condition}`;
    this.statement = new BatchStatement<Item>(
      {
        run: ['text', ({ fence }) => fence.runId],
        token: ['text', ({ fence }) => fence.token],
        ...columns,
      },
      (database, rows) => write(database, { rows, runs: runsOf(database), where }),
    );
  }

  /** Says of each item whether its lease held. */
  send(database: Database, items: Item[], on: Executor = database): Promise<boolean[]> {
    return this.count(database, items, on).then((matched) =>
      matched === items.length ? items.map(() => true) : this.stillHeld(database, items, on),
    );
  }

  /** Gives the database's own count of the rows that it matched. */
  count(database: Database, items: Item[], on: Executor): Promise<number> {
    return on.execute(this.statement.of(database, items.toSorted(byRunId)));
  }

  /** A token is never given twice, so one that holds now also held during the write. */
  async stillHeld(database: Database, items: Item[], on: Executor): Promise<boolean[]> {
    const ids = items.map(({ fence }) => fence.runId);
    const rows = await on.query<{ id: string; token: string }>(sql`
      SELECT id, token FROM ${runsOf(database)} WHERE id IN (${sql.join(ids)}) AND ${this.condition}`);
    const tokens = new Map(rows.map(({ id, token }) => [id, token]));
    return items.map(({ fence }) => tokens.get(fence.runId) === fence.token);
  }
}

/** Makes the same changes in each run, and says of each whether its lease held. */
export function updateFenced(
  database: Database,
  fences: Fence[],
  changes: Sql,
  condition: Sql,
  on?: Executor,
): Promise<boolean[]> {
  const statement = new FencedStatement({}, condition, ({ dialect }, batch) =>
    dialect.updateRuns(batch, changes),
  );
  return statement.send(
    database,
    fences.map((fence) => ({ fence })),
    on,
  );
}

function runsOf(database: Database): Sql {
  return sql`${database.table('runs')} AS run`;
}

function byRunId(a: Fenced, b: Fenced): number {
  return a.fence.runId < b.fence.runId ? -1 : 1;
}
