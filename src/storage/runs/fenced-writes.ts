import type { Checkpoint, Fence, RunEnd } from '../../../lib/engine/index.js';
import type { WriteKind } from '../database.js';
import { sql } from '../sql.js';
import { FencedBatch, live, type Columns } from './fenced-batch.js';

type CheckpointWrite = { fence: Fence; checkpoint: Checkpoint };
type EndWrite = { fence: Fence; end: RunEnd };

const checkpointColumns: Columns<CheckpointWrite> = {
  name: ['text', ({ checkpoint }) => checkpoint.name],
  ordinal: ['bigint', ({ checkpoint }) => checkpoint.ordinal],
  status: ['text', ({ checkpoint }) => checkpoint.status],
  attempts: ['bigint', ({ checkpoint }) => checkpoint.attempts],
  report: ['bigint', ({ checkpoint }) => Number(checkpoint.report)],
  result: ['text', ({ checkpoint }) => checkpoint.result],
  failure: ['text', ({ checkpoint }) => JSON.stringify(checkpoint.failure)],
  started_at: ['bigint', ({ checkpoint }) => checkpoint.startedAt],
  ended_at: ['bigint', ({ checkpoint }) => checkpoint.endedAt],
};

const endColumns: Columns<EndWrite> = {
  status: ['text', ({ end }) => end.status],
  output: ['text', ({ end }) => end.output],
  failure: ['text', ({ end }) => JSON.stringify(end.failure)],
  ended_at: ['bigint', ({ end }) => end.endedAt],
};

/** Records steps, and says of each whether its lease held. */
export const checkpoints: WriteKind<CheckpointWrite, boolean> = {
  bytes: ({ checkpoint }) => checkpoint.result?.length ?? 0,
  flush: (database, items) =>
    new FencedBatch(database, items, checkpointColumns, live).insert('steps', ['run_id', 'name']),
};

/** Ends runs, and says of each whether its lease held. */
export const ends: WriteKind<EndWrite, boolean> = {
  bytes: ({ end }) => end.output?.length ?? 0,
  flush: (database, items) =>
    new FencedBatch(database, items, endColumns).update(sql`
      status = batch.new_status, output = batch.new_output, failure = batch.new_failure,
      ended_at = batch.new_ended_at, due_at = NULL`),
};
