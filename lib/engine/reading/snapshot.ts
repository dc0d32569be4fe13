import { decodeValue } from '../../values/checkpoint.js';
import { copyPrincipal } from '../store/encode.js';
import {
  type Checkpoint,
  delayedUntil,
  hasEnded,
  HOLD,
  holdOf,
  type RunHistory,
  type RunRecord,
  type StepKind,
  totalUsage,
  undoName,
  type Usage,
} from '../store/records.js';

/** One step of a run, as its caller may see it. Times are epoch milliseconds. */
export interface StepSnapshot {
  name: string;
  kind: StepKind;
  /** Most `running` steps are known only to the process that executes them. */
  status: 'running' | 'waiting' | 'completed' | 'failed' | 'undone';
  attempts: number;
  error?: string;
  /** Only for a step with `report: true`. */
  result?: unknown;
  startedAt: number;
  endedAt?: number;
}

/** An open wait. The pause before a step's next attempt is a `sleep`. */
export interface WaitSnapshot
  extends
    Pick<Checkpoint, 'name' | 'ordinal' | 'wakeAt' | 'startedAt'>,
    Pick<Checkpoint['detail'], 'events' | 'childId' | 'question' | 'mismatch'> {
  kind: Exclude<StepKind, 'step' | 'undo'> | 'code' | 'queue';
}

/** A run at one moment. Times are epoch milliseconds. */
export interface RunSnapshot extends Pick<
  RunRecord,
  | 'workflow'
  | 'deployment'
  | 'key'
  | 'subjects'
  | 'version'
  | 'principal'
  | 'isFromApp'
  | 'status'
  | 'undo'
  | 'parentId'
  | 'createdAt'
  | 'endedAt'
> {
  runId: string;
  input: unknown;
  output?: unknown;
  error?: RunRecord['failure'];
  steps: StepSnapshot[];
  waits: WaitSnapshot[];
  usage?: Usage;
}

/** The attempts that a process has in flight, by the names of their steps. */
export type InFlight = ReadonlyMap<string, { startedAt: number; number: number }>;

/** Decodes a run for showing. */
export function toSnapshot(
  { run, checkpoints, omitted }: RunHistory,
  inFlight: InFlight = new Map(),
): RunSnapshot {
  const { id, workflow, version, status, undo, parentId, createdAt, endedAt } = run;
  // Most runs that are shown have neither an attempt in flight nor an undo to look up.
  const sought =
    inFlight.size > 0 ? checkpoints : checkpoints.filter(({ kind }) => kind === 'undo');
  const byName = new Map(sought.map((checkpoint) => [checkpoint.name, checkpoint]));
  const running = [...inFlight]
    .filter(([name]) => !name.startsWith(' ') && byName.get(name)?.endedAt === undefined)
    .map(([name, { startedAt, number }]): StepSnapshot => ({
      name,
      kind: 'step',
      status: 'running',
      attempts: number,
      startedAt,
    }));
  const shown = checkpoints.filter(
    (each) => isShown(each) && !running.some(({ name }) => name === each.name),
  );
  const hold = inFlight.size > 0 || run.cancelRequested ? undefined : holdOf(checkpoints);
  const open = hasEnded(run)
    ? []
    : checkpoints.filter(
        (each) =>
          each.status === 'waiting' &&
          !each.answered &&
          !inFlight.has(each.name) &&
          (each.name !== HOLD.name || each === hold),
      );
  const steps = shown.map((each) => {
    const step = toStep(each, run, byName.size > 0 ? byName.get(undoName(each.name)) : undefined);
    const bytes = omitted?.get(each.name);
    return bytes ? { ...step, result: toOmitted(bytes) } : step;
  });
  const beginsAt = delayedUntil({ run, checkpoints });
  const usage = totalUsage(checkpoints.map(({ detail }) => detail.usage));
  return {
    runId: id,
    workflow,
    deployment: run.deployment,
    key: run.key,
    subjects: run.subjects && [...run.subjects],
    version,
    status,
    undo,
    parentId,
    createdAt,
    endedAt,
    principal: copyPrincipal(run.principal),
    isFromApp: run.isFromApp,
    input: decodeValue(run.input),
    ...(run.output !== undefined && { output: decodeValue(run.output) }),
    ...(run.failure && { error: { ...run.failure } }),
    steps: [...steps, ...running],
    waits:
      beginsAt === undefined
        ? [...queueWaitOf(run), ...open.map(toWait)]
        : [toDelay(run, beginsAt)],
    ...(usage && { usage }),
  };
}

/** What is shown in place of a step's value that was not read. */
export function toOmitted(bytes: number): { $omitted: string } {
  return {
    $omitted: `It has ${bytes} bytes, and this run's results are too large to show them all.`,
  };
}

// A step whose next attempt was withdrawn has failed. A wait that was withdrawn never happened.
function isShown({ kind, status, failure }: Checkpoint): boolean {
  return (
    kind !== 'undo' &&
    status !== 'reset' &&
    (status !== 'withdrawn' || (kind === 'step' && failure !== undefined))
  );
}

function toStep(checkpoint: Checkpoint, run: RunRecord, undo?: Checkpoint): StepSnapshot {
  const { name, kind, attempts, report, startedAt, endedAt } = checkpoint;
  const error = undo?.failure
    ? `Its undo failed: ${undo.failure.shown.message}`
    : checkpoint.failure?.shown.message;
  const status = undo?.status === 'completed' ? 'undone' : statusOf(checkpoint, run);
  const step: StepSnapshot = { name, kind, attempts: attempts || 1, startedAt, status };
  if (error !== undefined) step.error = error;
  if (report !== undefined) step.result = decodeValue(report);
  if (endedAt !== undefined) step.endedAt = endedAt;
  return step;
}

function statusOf({ status }: Checkpoint, run: RunRecord): StepSnapshot['status'] {
  if (status === 'completed') return status;
  return (status === 'running' || status === 'waiting') && !hasEnded(run) ? status : 'failed';
}

function toDelay({ createdAt }: RunRecord, wakeAt: number): WaitSnapshot {
  return { name: 'delay', kind: 'sleep', ordinal: 0, wakeAt, startedAt: createdAt };
}

function queueWaitOf({ status, place, workflow, createdAt }: RunRecord): WaitSnapshot[] {
  if (status !== 'waiting' || place !== 'queued') return [];
  return [{ name: workflow, kind: 'queue', ordinal: 0, startedAt: createdAt }];
}

function toWait({ name, kind, ordinal, wakeAt, startedAt, detail }: Checkpoint): WaitSnapshot {
  const { events, childId, question, mismatch } = detail;
  if (mismatch) return { name: mismatch.requested, kind: 'code', ordinal, startedAt, mismatch };
  const shown = kind === 'step' || kind === 'undo' ? 'sleep' : kind;
  return { name: name.trim(), kind: shown, ordinal, wakeAt, startedAt, events, childId, question };
}
