import {
  describeMismatch,
  type RunOutline,
  type RunSnapshot,
  type RunStatus,
  type StepSnapshot,
  type Usage,
  type WaitSnapshot,
} from '../../../lib/engine/index.js';
import type { JsonSchema } from '../../../lib/schema/index.js';
import type { DataResult } from '../../calls/results/reply.js';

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
  /**
   * A run waits for `code` when the deployed workflow does not fit the steps that it has taken, and in
   * a `queue` when the places of its workflow's `concurrency` are taken.
   */
  kind: 'approval' | 'input' | 'event' | 'sleep' | 'child' | 'code' | 'queue';
  name: string;
  /** What an input asks, and what its answer must fit. For `code`, what does not fit. */
  message?: string;
  schema?: JsonSchema;
  /** An approval's id, and who may decide it. */
  approvalId?: string;
  roles?: string[];
  /** Where a person decides it, or the approval that a child waits for, if the app has the console. */
  url?: string;
  events?: string[];
  /** A child's, or that of the descendant whose approval or question this is. */
  runId?: string;
  /** When the wait ends or times out, in ISO 8601. */
  until?: string;
}

/** A run, as its caller sees it. */
export interface Run {
  runId: string;
  workflow: string;
  /** For a run of `deployment_run`: the deployment's id. Runs that 0.1.0 started have none. */
  deployment?: string;
  /** What the workflow's `key` gave for its input. */
  key?: string;
  /** What it is about, if its tool or its parent's has `subjects`. A model is not shown them. */
  subjects?: string[];
  status: RunStatus;
  output?: unknown;
  error?: { code: string; step?: string; message: string };
  /** Present when it had steps to undo. */
  undo?: 'complete' | 'incomplete';
  /** Its own waits, and then the approvals and questions that its descendants wait for. */
  waitingFor?: RunWait[];
  /** How many waits a reply to a model leaves out, by kind. It lists at most 50. */
  omittedWaits?: Partial<Record<RunWait['kind'], number>>;
  /** A reply to a model lists at most 50: the failed, the open and the latest. */
  steps: RunStep[];
  /** How many steps such a reply leaves out, by status. */
  omittedSteps?: Partial<Record<RunStep['status'], number>>;
  /** The tokens that an agent's run has used. A child's are on the child. */
  usage?: Usage;
  /** What the model should do now. */
  next: string;
}

/** A run in a list. */
export interface RunSummary extends Pick<
  Run,
  'runId' | 'workflow' | 'deployment' | 'key' | 'subjects' | 'status' | 'error' | 'undo'
> {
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

/** A run without what is for the engine alone, and as yet without advice. */
export function toRun(snapshot: RunSnapshot, waits: RunWait[]): Omit<Run, 'next'> {
  const { runId, workflow, deployment, status, error, undo, usage } = snapshot;
  const output = (snapshot.output as DataResult | undefined)?.value;
  const waitingFor = waits.length > 0 ? waits : undefined;
  const steps = snapshot.steps.map(toStep);
  return {
    runId,
    workflow,
    deployment,
    key: snapshot.key,
    ...(snapshot.subjects && { subjects: snapshot.subjects }),
    status,
    output,
    error: error && { ...error },
    undo,
    waitingFor,
    steps,
    usage,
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
  deployment,
  key,
  subjects,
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
    deployment,
    key,
    ...(subjects && { subjects }),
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

/** A wait without what is for the engine alone. */
export function toWait({
  kind,
  name,
  question,
  events,
  childId,
  wakeAt,
  mismatch,
}: WaitSnapshot): RunWait {
  if (mismatch) return { kind, name, message: describeMismatch(mismatch) };
  const { id, message, schema, roles } = (question ?? {}) as Partial<RunWait> & { id?: string };
  const until = wakeAt === undefined ? undefined : (new Date(wakeAt).toJSON() ?? undefined);
  return { kind, name, approvalId: id, roles, message, schema, events, runId: childId, until };
}
