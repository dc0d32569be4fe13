import type { RunSnapshot, StepSnapshot } from '../../lib/engine/index.js';
import type { Shaped } from '../calls/reply.js';

/** A step, as the caller of its run sees it. */
export interface RunStep extends Pick<StepSnapshot, 'name' | 'status' | 'attempts' | 'error'> {
  /** Only for a step with `report: true`. */
  result?: unknown;
}

/** A run, as its caller sees it. */
export interface Run extends Pick<RunSnapshot, 'runId' | 'workflow' | 'status' | 'error'> {
  output?: unknown;
  steps: RunStep[];
  /** What the model should do now. */
  next: string;
}

/** A run without what is for the engine alone. */
export function toRun(snapshot: RunSnapshot): Run {
  const { runId, workflow, status, error } = snapshot;
  const output = snapshot.output as Shaped | undefined;
  const steps = snapshot.steps.map(({ name, status, attempts, error, result }) => ({
    name,
    status,
    attempts,
    error,
    result,
  }));
  const next = [advice(snapshot), ...(output?.notices ?? [])].join(' ');
  return { runId, workflow, status, output: output?.value, error, steps, next };
}

function advice({ status }: RunSnapshot): string {
  if (status === 'running')
    return 'The run goes on by itself, so do not start it again: call run_get with this runId later.';
  if (status === 'failed')
    return 'The run has failed: tell the user why, and which steps had completed.';
  return 'The run has finished, and nothing more is needed.';
}
