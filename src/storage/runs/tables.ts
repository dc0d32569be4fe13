import type { TableDefinition } from '../table-definition.js';

/** The tables of the workflow engine: one row per run, and one per step. */
export const runTables: TableDefinition[] = [
  {
    name: 'runs',
    columns: {
      id: { type: 'id' },
      workflow: { type: 'name' },
      version: { type: 'integer' },
      status: { type: 'name' },
      principal: { type: 'text' },
      start_key: { type: 'name', nullable: true },
      input: { type: 'text' },
      output: { type: 'text', nullable: true },
      failure: { type: 'text', nullable: true },
      // Changes with every claim, and fences every write.
      token: { type: 'id', nullable: true },
      // When a worker should next take the run, on the database's clock: for a run that has an
      // owner, the end of its lease. NULL keeps a run out of every claim's way.
      due_at: { type: 'bigint', nullable: true },
      created_at: { type: 'bigint' },
      ended_at: { type: 'bigint', nullable: true },
    },
    primaryKey: ['id'],
    indexes: [
      { name: 'due', columns: ['due_at'], whereNotNull: 'due_at' },
      { name: 'start_key', columns: ['start_key'], unique: true, whereNotNull: 'start_key' },
    ],
  },
  {
    name: 'steps',
    columns: {
      run_id: { type: 'id' },
      name: { type: 'name' },
      // The order in which the run's steps completed.
      ordinal: { type: 'integer' },
      status: { type: 'name' },
      attempts: { type: 'integer' },
      report: { type: 'integer' },
      result: { type: 'text', nullable: true },
      failure: { type: 'text', nullable: true },
      started_at: { type: 'bigint' },
      ended_at: { type: 'bigint' },
    },
    primaryKey: ['run_id', 'name'],
  },
];
