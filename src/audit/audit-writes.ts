import { auditTable, batchRows, type Columns, sql, type WriteKind } from '../storage/index.js';
import type { AuditRow } from './audit-row.js';

const COLUMNS = Object.keys(auditTable.columns) as (keyof AuditRow)[];
const CHANGING = COLUMNS.filter((column) => column !== 'id');
const VALUES = sql.raw(COLUMNS.map((column) => `batch.new_${column}`).join(', '));
const NUMBERS = ['bigint', 'integer'];
const BATCH: Columns<AuditRow> = Object.fromEntries(
  COLUMNS.map((column) => [
    column,
    [NUMBERS.includes(auditTable.columns[column]!.type) ? 'bigint' : 'text', (row) => row[column]],
  ]),
);
const ROW_BYTES = 512;

/**
 * Writes audit rows in batches, and reports each once it is committed. A row replaces any with
 * its id, and holds its whole count, so sending it twice changes nothing.
 */
export function auditWrites(committed: (row: AuditRow) => void): WriteKind<AuditRow, void> {
  return {
    bytes: (row) => ROW_BYTES + Buffer.byteLength(row.arguments ?? '') + (row.error?.length ?? 0),

    async flush(database, items) {
      const { dialect } = database;
      const rows = [...new Map(items.map((row) => [row.id, row])).values()];
      // Without a WHERE, SQLite would read the ON that follows as part of a join.
      await database.execute(sql`
        INSERT INTO ${database.table(auditTable.name)} (${sql.join(COLUMNS.map(dialect.quote))})
        SELECT ${VALUES} FROM ${batchRows(dialect, BATCH, rows)} WHERE 1 = 1
        ${dialect.upsert(['id'], CHANGING)}`);
      for (const row of rows) committed(row);
      return items.map(() => undefined);
    },
  };
}
