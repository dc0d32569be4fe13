import type {
  Checkpoint,
  RunFailure,
  RunRecord,
  RunStatus,
  StepFailure,
} from '../../../lib/engine/index.js';
import type { Principal } from '../../../lib/values/principal.js';

/** Some drivers give a `bigint` column as text. */
type Whole = number | string;

/** A row of the runs table. */
export interface RunRow {
  id: string;
  workflow: string;
  version: Whole;
  status: RunStatus;
  principal: string;
  start_key: string | null;
  input: string;
  output: string | null;
  failure: string | null;
  created_at: Whole;
  ended_at: Whole | null;
}

/** A row of the steps table. */
export interface StepRow {
  run_id: string;
  name: string;
  ordinal: Whole;
  status: Checkpoint['status'];
  attempts: Whole;
  report: Whole;
  result: string | null;
  failure: string | null;
  started_at: Whole;
  ended_at: Whole;
}

/** The run in a row. */
export function toRun(row: RunRow): RunRecord {
  return {
    id: row.id,
    workflow: row.workflow,
    version: Number(row.version),
    principal: JSON.parse(row.principal) as Principal,
    status: row.status,
    input: row.input,
    output: row.output ?? undefined,
    failure: row.failure === null ? undefined : (JSON.parse(row.failure) as RunFailure),
    createdAt: Number(row.created_at),
    endedAt: row.ended_at === null ? undefined : Number(row.ended_at),
  };
}

/** The checkpoint in a row. */
export function toCheckpoint(row: StepRow): Checkpoint {
  return {
    name: row.name,
    ordinal: Number(row.ordinal),
    status: row.status,
    attempts: Number(row.attempts),
    report: Number(row.report) === 1,
    result: row.result ?? undefined,
    failure: row.failure === null ? undefined : (JSON.parse(row.failure) as StepFailure),
    startedAt: Number(row.started_at),
    endedAt: Number(row.ended_at),
  };
}
