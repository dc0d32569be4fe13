import type { TableDefinition } from './table-definition.js';

/** The audit log. Each filter has an index that ends in the order of paging. */
export const auditTable: TableDefinition = {
  name: 'audit',
  columns: {
    id: { type: 'id' },
    at: { type: 'bigint' },
    outcome: { type: 'id' },
    count: { type: 'integer' },
    principal_id: { type: 'name', nullable: true },
    tenant: { type: 'name', nullable: true },
    tool: { type: 'name', nullable: true },
    arguments: { type: 'text', nullable: true },
    error: { type: 'text', nullable: true },
    duration_ms: { type: 'bigint', nullable: true },
    run_id: { type: 'id', nullable: true },
    client: { type: 'name', nullable: true },
    ip: { type: 'name', nullable: true },
    trace_id: { type: 'name', nullable: true },
  },
  primaryKey: ['id'],
  indexes: [
    { name: 'at', columns: ['at', 'id'] },
    { name: 'outcome', columns: ['outcome', 'at', 'id'] },
    { name: 'principal', columns: ['principal_id', 'at', 'id'] },
    { name: 'tool', columns: ['tool', 'at', 'id'] },
    { name: 'tenant', columns: ['tenant', 'at', 'id'], whereNotNull: 'tenant' },
    { name: 'run', columns: ['run_id', 'at', 'id'], whereNotNull: 'run_id' },
  ],
};
