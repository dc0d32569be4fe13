import {
  BatchInsert,
  type Columns,
  type Database,
  SubjectIndex,
  withSubjects,
  type WriteKind,
} from '../storage/index.js';
import type { AuditRow } from './audit-row.js';

const COLUMNS: Columns<AuditRow> = {
  id: ['text', (row) => row.id],
  at: ['bigint', (row) => row.at],
  kind: ['text', (row) => row.kind],
  outcome: ['text', (row) => row.outcome],
  count: ['bigint', (row) => row.count],
  principal_id: ['text', (row) => row.principal_id],
  tenant: ['text', (row) => row.tenant],
  grant_id: ['text', (row) => row.grant_id],
  tool: ['text', (row) => row.tool],
  arguments: ['payload', (row) => row.arguments],
  error: ['payload', (row) => row.error],
  duration_ms: ['bigint', (row) => row.duration_ms],
  run_id: ['text', (row) => row.run_id],
  client: ['text', (row) => row.client],
  ip: ['text', (row) => row.ip],
  trace_id: ['text', (row) => row.trace_id],
};
const CHANGING = Object.keys(COLUMNS).filter((column) => column !== 'id');
const ROW_BYTES = 512;

/** Writes rows that have different ids, without their subjects. */
export const auditInsert = new BatchInsert('audit', COLUMNS, {
  onConflict: (dialect) => dialect.upsert(['id'], CHANGING),
});

/**
 * Writes audit rows in batches, and reports each once it is committed. A row replaces any with
 * its id, and holds its whole count, so sending it twice changes nothing.
 */
export function auditWrites(committed: (row: AuditRow) => void): WriteKind<AuditRow, void> {
  return {
    bytes: (row) => ROW_BYTES + Buffer.byteLength(row.arguments ?? '') + (row.error?.length ?? 0),

    async flush(database, items) {
      const rows = [...new Map(items.map((row) => [row.id, row])).values()];
      await withSubjects(database, rows, (view) => insertRows(view, rows));
      for (const row of rows) committed(row);
      return items.map(() => undefined);
    },
  };
}

/** Writes rows that have different ids, and their subjects. */
export async function insertRows(database: Database, rows: AuditRow[]): Promise<void> {
  await auditInsert.send(database, rows);
  const holders = rows.filter(({ subjects }) => subjects?.length);
  if (holders.length === 0) return;
  await new SubjectIndex(database).add(
    'audit',
    holders.map(({ id, at, tenant, subjects }) => ({ id, at: Number(at), tenant, subjects })),
  );
}
