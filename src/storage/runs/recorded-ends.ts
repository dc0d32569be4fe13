import type { RunEnd, RunRecord } from '../../../lib/engine/index.js';
import type { BatchInsert } from '../batch-insert.js';
import type { Executor } from '../connections/executor.js';
import type { Database, WriteKind } from '../database.js';
import type { Columns } from '../dialects/dialect.js';
import { sql } from '../sql.js';
import { SubjectIndex } from '../subject-index.js';
import { FencedStatement, owned } from './fenced-statement.js';
import { endChanges, endColumns, endRuns, type EndWrite } from './fenced-writes.js';
import type { SqlInt } from './rows.js';

/** The audit row of a run's end, and how a batch of such rows is written. */
export interface RowsOfEnd<Row = unknown> {
  row: Row;
  /** Given if it is all that `write` does for this row. */
  insert?: Pick<BatchInsert<Row>, 'from'> & { columns: Columns<never> };
  write(this: void, database: Database, rows: Row[]): Promise<void>;
}

/** Says what is recorded of a run's end. The workflows provide it. */
export interface EndAuditor {
  /** Must call `commit` once, and give what that gives. */
  end(
    run: RunRecord,
    end: RunEnd,
    commit: (rows?: RowsOfEnd) => Promise<boolean>,
  ): Promise<boolean>;
}

type AuditInsert = NonNullable<RowsOfEnd['insert']>;

interface RecordedEnd extends EndWrite {
  run?: RunRecord;
  audit?: RowsOfEnd;
}

/** Ends runs in a transaction, with their audit rows and the subjects that their results have added. */
export async function endWithRecords(
  database: Database,
  items: RecordedEnd[],
  tx: Executor,
): Promise<boolean[]> {
  const outcomes = await endRuns.send(database, items, tx);
  const held = items.filter((_, index) => outcomes[index]);
  const view = database.through(tx);
  for (const { run, end } of held) if (run && end.subjects) await widen(view, run, end.subjects);
  const audited = held.flatMap(({ audit }) => audit ?? []);
  await audited[0]?.write(
    view,
    audited.map(({ row }) => row),
  );
  return outcomes;
}

/** `endWithRecords`, for the writer. */
export const recordedEnds: WriteKind<RecordedEnd, boolean> = {
  bytes: ({ end }) => end.output?.length ?? 0,
  flush(database, items) {
    const insert = items[0]?.audit?.insert;
    const isPlain = items.every(({ end, audit }) => !end.subjects && audit?.insert === insert);
    if (insert && isPlain && database.dialect.updateRunsAnd)
      return endsWith(insert).send(database, items);
    return database.retryingTransaction((tx) => endWithRecords(database, items, tx));
  },
};

const statements = new WeakMap<AuditInsert, FencedStatement<RecordedEnd>>();

/** Ends runs and inserts their audit rows in one statement, which needs no transaction around it. */
function endsWith(insert: AuditInsert): FencedStatement<RecordedEnd> {
  const known = statements.get(insert);
  if (known) return known;
  const columns: Columns<RecordedEnd> = { ...endColumns };
  for (const [name, [type, of]] of Object.entries(insert.columns))
    columns[`audit_${name}`] = [type, ({ audit }) => of(audit?.row as never)];
  const statement = new FencedStatement(columns, owned, (database, batch) =>
    database.dialect.updateRunsAnd!(batch, endChanges, insert.from(database, sql`batch`, 'audit_')),
  );
  statements.set(insert, statement);
  return statement;
}

/** Gives a run more subjects, and with it the audit rows that it has so far. */
async function widen(database: Database, { id, principal }: RunRecord, subjects: string[]) {
  const { tenant } = principal;
  const index = new SubjectIndex(database);
  await database.execute(
    sql`UPDATE ${database.table('runs')} SET subjects = ${JSON.stringify(subjects)} WHERE id = ${id}`,
  );
  await index.add('runs', [{ id, tenant, subjects }]);
  const rows = await database.query<{ id: string; at: SqlInt }>(
    sql`SELECT id, at FROM ${database.table('audit')} WHERE run_id = ${id}`,
  );
  await index.add(
    'audit',
    rows.map((row) => ({ id: row.id, at: Number(row.at), tenant, subjects })),
  );
}
