import type {
  RunOutline,
  RunSnapshot,
  RunStatus,
  StepSnapshot,
  Usage,
  WaitSnapshot,
} from '../../lib/engine/index.js';
import type { JsonSchema } from '../../lib/schema/index.js';
import type { Shaped } from '../calls/reply.js';

/** A step, as the caller of its run sees it. */
export interface RunStep {
  name: string;
  status: 'running' | 'waiting' | 'completed' | 'failed' | 'undone';
  attempts: number;
  error?: string;
  /** Only for a step with `report: true`. */
  result?: unknown;
}

/** Something that a run waits for. The pause before a step's next attempt is a `sleep`. */
export interface RunWait {
  kind: 'approval' | 'input' | 'event' | 'sleep' | 'child';
  name: string;
  /** What an input asks, and what its answer must fit. */
  message?: string;
  schema?: JsonSchema;
  /** An approval's id, and who may decide it. */
  approvalId?: string;
  roles?: string[];
  /** Where a person decides it, or the approval that a child waits for, if the app has the console. */
  url?: string;
  events?: string[];
  /** A child's. */
  runId?: string;
  /** When the wait ends or times out, in ISO 8601. */
  until?: string;
}

/** A run, as its caller sees it. */
export interface Run {
  runId: string;
  workflow: string;
  status: RunStatus;
  output?: unknown;
  error?: { code: string; step?: string; message: string };
  /** Present when it had steps to undo. */
  undo?: 'complete' | 'incomplete';
  waitingFor?: RunWait[];
  steps: RunStep[];
  /** The tokens that an agent's run has used. A child's are on the child. */
  usage?: Usage;
  /** What the model should do now. */
  next: string;
}

/** A run in a list. */
export interface RunSummary extends Pick<Run, 'runId' | 'workflow' | 'status' | 'error' | 'undo'> {
  principalId: string;
  tenant?: string;
  /** The run of which it is a step. */
  parentId?: string;
  createdAt: Date;
  endedAt?: Date;
}

/** One page of runs, newest first. */
export interface RunPage {
  items: RunSummary[];
  nextCursor?: string;
}

/** A change in one of a run's steps. */
export interface RunEvent {
  runId: string;
  step: RunStep;
}

/** A run without what is for the engine alone. */
export function toRun(snapshot: RunSnapshot): Run {
  const { runId, workflow, status, error, undo, waits } = snapshot;
  const output = snapshot.output as Shaped | undefined;
  const waitingFor = waits.length > 0 ? waits.map(toWait) : undefined;
  const next = [advice(snapshot), ...(output?.notices ?? [])].join(' ');
  return {
    runId,
    workflow,
    status,
    output: output?.value,
    error,
    undo,
    waitingFor,
    steps: snapshot.steps.map(toStep),
    usage: snapshot.usage,
    next,
  };
}

/** A step without what is for the engine alone. */
export function toStep({ name, status, attempts, error, result }: StepSnapshot): RunStep {
  return { name, status, attempts, error, result };
}

/** A run for a list. */
export function toSummary({
  id,
  workflow,
  status,
  failure,
  undo,
  principal,
  parentId,
  createdAt,
  endedAt,
}: RunOutline): RunSummary {
  return {
    runId: id,
    workflow,
    status,
    error: failure,
    undo,
    principalId: principal.id,
    tenant: principal.tenant,
    parentId,
    createdAt: new Date(createdAt),
    endedAt: endedAt === undefined ? undefined : new Date(endedAt),
  };
}

function toWait({ kind, name, question, events, childId, wakeAt }: WaitSnapshot): RunWait {
  const { id, message, schema, roles } = (question ?? {}) as Partial<RunWait> & { id?: string };
  const until = wakeAt === undefined ? undefined : (new Date(wakeAt).toJSON() ?? undefined);
  return { kind, name, approvalId: id, roles, message, schema, events, runId: childId, until };
}

function advice({ status, waits, error, undo }: RunSnapshot): string {
  const question = waits.find(({ kind }) => kind === 'input');
  if (question)
    return `The run needs an answer: call run_respond with this runId, the name '${question.name}' and a value.`;
  if (waits.some(({ kind }) => kind === 'approval'))
    return 'Another person has to approve this, which you cannot do: tell the user, do not ask again, and call run_get with this runId later.';
  const leftOver =
    undo === 'incomplete'
      ? ' Some of its steps could not be undone, and a person must check them.'
      : '';
  switch (status) {
    case 'running':
    case 'waiting':
      return 'The run goes on by itself, so do not start it again: call run_get with this runId later.';
    case 'completed':
      return 'The run has finished, and nothing more is needed.';
    case 'partial':
      return 'The run has finished, but tell the user which optional steps failed.';
    case 'cancelled':
      return `The run was cancelled.${leftOver}`;
    case 'failed':
      return `The run has failed: tell the user why. ${retryAdvice(error?.code)}${leftOver}`;
  }
}

function retryAdvice(code?: string): string {
  if (code === 'rejected') return 'Do not ask for it again.';
  if (code === 'fail_step')
    return 'A retry would end the same way: start a new run once the cause is mended.';
  if (code === 'outcome_unknown')
    return 'Do not repeat it until a person has checked what took effect.';
  return 'Once the cause is mended, run_retry goes on from the failed step.';
}
