import { decodeValue } from '../values/checkpoint.js';
import type { Principal } from '../values/principal.js';
import type { Checkpoint, RunFailure, RunHistory, RunStatus } from './records.js';

/** One step of a run, as its caller may see it. Times are epoch milliseconds. */
export interface StepSnapshot {
  name: string;
  /** Only the process that executes a run knows of its `running` steps. */
  status: 'running' | Checkpoint['status'];
  attempts: number;
  error?: string;
  /** Only for a step with `report: true`. */
  result?: unknown;
  startedAt: number;
  endedAt?: number;
}

/** A run at one moment. Times are epoch milliseconds. */
export interface RunSnapshot {
  runId: string;
  workflow: string;
  version: number;
  principal: Principal;
  status: RunStatus;
  input: unknown;
  output?: unknown;
  error?: RunFailure;
  steps: StepSnapshot[];
  createdAt: number;
  endedAt?: number;
}

/** Decodes a run for showing. `running` gives the start of each step that is in flight. */
export function toSnapshot(
  { run, checkpoints }: RunHistory,
  running: ReadonlyMap<string, number> = new Map(),
): RunSnapshot {
  const recorded = new Set(checkpoints.map(({ name }) => name));
  const unrecorded = [...running]
    .filter(([name]) => !recorded.has(name))
    .map(([name, startedAt]) => ({ name, status: 'running' as const, attempts: 1, startedAt }));
  return {
    runId: run.id,
    workflow: run.workflow,
    version: run.version,
    principal: copyPrincipal(run.principal),
    status: run.status,
    input: decodeValue(run.input),
    ...(run.output !== undefined && { output: decodeValue(run.output) }),
    ...(run.failure && { error: { ...run.failure } }),
    steps: [...checkpoints.map(toStepSnapshot), ...unrecorded],
    createdAt: run.createdAt,
    ...(run.endedAt !== undefined && { endedAt: run.endedAt }),
  };
}

/** The four fields that are kept of a caller, sharing nothing with the original. */
export function copyPrincipal({ id, roles, scopes, tenant }: Principal): Principal {
  return { id, roles: [...roles], scopes: [...scopes], ...(tenant !== undefined && { tenant }) };
}

function toStepSnapshot(checkpoint: Checkpoint): StepSnapshot {
  const { name, status, attempts, failure, report, result, startedAt, endedAt } = checkpoint;
  return {
    name,
    status,
    attempts,
    ...(failure && { error: failure.shown.message }),
    ...(report && result !== undefined && { result: decodeValue(result) }),
    startedAt,
    endedAt,
  };
}
