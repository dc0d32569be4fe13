import type { TableDefinition } from '../table-definition.js';

/** The tables of the workflow engine: one row per run, per step, and per event. */
export const runTables: TableDefinition[] = [
  {
    name: 'runs',
    columns: {
      id: { type: 'id' },
      workflow: { type: 'name' },
      version: { type: 'integer' },
      status: { type: 'id' },
      principal: { type: 'text' },
      principal_id: { type: 'name' },
      tenant: { type: 'name', nullable: true },
      start_key: { type: 'id', nullable: true },
      parent_id: { type: 'id', nullable: true },
      depth: { type: 'integer' },
      traceparent: { type: 'id', nullable: true },
      input: { type: 'text' },
      output: { type: 'text', nullable: true },
      failure: { type: 'text', nullable: true },
      undo_status: { type: 'id', nullable: true },
      // Changes with every claim, and fences every write.
      token: { type: 'id', nullable: true },
      // When a worker should next take the run, on the database's clock: for a run that has an
      // owner, the end of its lease. NULL keeps a run out of every claim's way.
      due_at: { type: 'bigint', nullable: true },
      signals: { type: 'integer' },
      cancel_requested: { type: 'integer' },
      takeovers: { type: 'integer' },
      created_at: { type: 'bigint' },
      ended_at: { type: 'bigint', nullable: true },
    },
    primaryKey: ['id'],
    indexes: [
      { name: 'due', columns: ['due_at'], whereNotNull: 'due_at' },
      { name: 'start_key', columns: ['start_key'], unique: true, whereNotNull: 'start_key' },
      { name: 'parent', columns: ['parent_id'], whereNotNull: 'parent_id' },
      { name: 'ended', columns: ['ended_at'], whereNotNull: 'ended_at' },
      { name: 'principal', columns: ['principal_id', 'id'] },
      { name: 'tenant', columns: ['tenant', 'id'], whereNotNull: 'tenant' },
      { name: 'workflow', columns: ['workflow', 'id'] },
      { name: 'status', columns: ['status', 'id'] },
    ],
  },
  {
    name: 'steps',
    columns: {
      run_id: { type: 'id' },
      name: { type: 'name' },
      kind: { type: 'id' },
      // Rises with each write of the run, so finished steps are in the order of their finishing.
      ordinal: { type: 'integer' },
      status: { type: 'id' },
      attempts: { type: 'integer' },
      result: { type: 'text', nullable: true },
      report: { type: 'text', nullable: true },
      failure: { type: 'text', nullable: true },
      detail: { type: 'text', nullable: true },
      wake_at: { type: 'bigint', nullable: true },
      // Set only while an approval waits, so that its index holds nothing else.
      inbox: { type: 'id', nullable: true },
      // The only columns that are written from outside the run's owner.
      answer: { type: 'text', nullable: true },
      answered_at: { type: 'bigint', nullable: true },
      started_at: { type: 'bigint' },
      ended_at: { type: 'bigint', nullable: true },
    },
    primaryKey: ['run_id', 'name'],
    indexes: [{ name: 'inbox', columns: ['inbox', 'started_at'], whereNotNull: 'inbox' }],
  },
  {
    name: 'events',
    columns: {
      run_id: { type: 'id' },
      // The run's count of signals when it came.
      number: { type: 'integer' },
      name: { type: 'name' },
      payload: { type: 'text' },
      at: { type: 'bigint' },
    },
    primaryKey: ['run_id', 'number'],
  },
];
