import type { Principal } from '../../values/principal.js';
import type { MarkedObjects } from '../../values/restore-classes.js';

/** Every status of a run. One that waits only for a worker counts as `running`. */
export const RUN_STATUSES = [
  'running',
  'waiting',
  'completed',
  'partial',
  'failed',
  'cancelled',
] as const;

/** Where a run stands. `partial` is completed, but with an optional step that failed. */
export type RunStatus = (typeof RUN_STATUSES)[number];

/** Why a run failed, in words that its caller may see. */
export interface RunFailure {
  code: string;
  step?: string;
  message: string;
}

/** The code of a run that its workflow's `timeout` has ended. */
export const RUN_TIMEOUT = 'run_timeout';

/** Why a step failed. */
export interface StepFailure {
  /** What the workflow's own code sees. */
  thrown: {
    name: string;
    message: string;
    code?: string | number;
    status?: number;
    statusCode?: number;
    cause?: StepFailure['thrown'];
  };
  /** What the caller sees. */
  shown: RunFailure;
}

/** A run as it is stored. Values are encoded, and times are epoch milliseconds. */
export interface RunRecord {
  id: string;
  workflow: string;
  /** Which definition it follows, if its workflow runs many. */
  deployment?: string;
  /** At most one open run of a workflow has it, in each tenant. */
  key?: string;
  /** What it is about. */
  subjects?: string[];
  version: number;
  principal: Principal;
  /** Whether the app's own code started it, in which case nobody checked its principal's rights. */
  isFromApp?: boolean;
  status: RunStatus;
  input: string;
  output?: string;
  /** Set before the run ends, while it is being undone. */
  failure?: RunFailure;
  undo?: 'complete' | 'incomplete';
  parentId?: string;
  /** How many ancestors it has. */
  depth: number;
  /** The occurrence of its workflow's schedule that started it. */
  scheduledAt?: number;
  /** The trace of the call that started it. */
  traceparent?: string;
  /** What travels with that, such as `tracestate` and `baggage`. */
  traceFields?: Record<string, string>;
  /** The runs with which it shares a concurrency limit. */
  queue?: string;
  /** Whether it has one of that queue's places, or is in line for one. */
  place?: 'queued' | 'held';
  cancelRequested: boolean;
  /** Counts what has reached the run from outside: events, answers, children's ends, a cancel. */
  signals: number;
  /** How often it has been taken from a dead owner since it last made progress. */
  takeovers: number;
  /** When it begins, on the store's clock, if it was delayed. A claim after that time removes this. */
  beginsAt?: number;
  /** The milliseconds until it times out, as of when it was started or claimed. */
  timeLeft?: number;
  createdAt: number;
  endedAt?: number;
}

/** What changes in a run when it ends. */
export interface RunEnd extends Pick<RunRecord, 'status' | 'output' | 'failure' | 'undo'> {
  endedAt: number;
  /** All of its subjects, if its result has added any. */
  subjects?: string[];
}

/** What a step does. A transaction and a tool's call are of the kind `step`. */
export type StepKind = 'step' | 'undo' | 'sleep' | 'event' | 'input' | 'approval' | 'child';

/** The tokens that a model has read and written. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
}

/** Why a run's code does not fit its history. */
export interface Mismatch {
  /** The step that the run has taken, and the code no longer reaches. */
  recorded: string;
  /** The step that the code would begin, and the run has not recorded. */
  requested: string;
}

/** What only some steps record. */
export interface StepDetail {
  undoable?: true;
  optional?: true;
  /** It failed in a way that leaves open whether it acted. */
  uncertain?: true;
  /** How often a retry has made it a new piece of work. Part of its idempotency key. */
  round?: number;
  /**
   * A retry has reset it. The steps with ordinals from `after` to `upTo` had followed its earlier
   * outcome, of which `outcome` is a digest if it was a result.
   */
  redone?: { after: number; upTo: number; outcome?: string };
  /** A deploy has put it before steps that the run had finished. */
  added?: true;
  /** Only in the row that holds a run. */
  mismatch?: Mismatch;
  /** The events that it waits for, and the number of the one that it took. */
  events?: string[];
  consumed?: number;
  childId?: string;
  /** What an input or an approval asks. */
  question?: Record<string, unknown>;
  /** Where it can be found while it waits. */
  inbox?: string;
  /** Any retry asks it again. */
  singleUse?: true;
  /** What its attempts have used up. */
  usage?: Usage;
  /** How the classes in its result show their objects. */
  classes?: MarkedObjects[];
}

/** The one row of a step. */
export interface Checkpoint {
  name: string;
  kind: StepKind;
  /** Rises with each write of the run, so finished steps are in the order of their finishing. */
  ordinal: number;
  /**
   * `running` is recorded only for a step that must not be repeated. A wait is `withdrawn` when the
   * code no longer waits for it, and a retry leaves a step `reset`.
   */
  status: 'running' | 'waiting' | 'withdrawn' | 'reset' | 'completed' | 'failed';
  attempts: number;
  result?: string;
  /** The result as the caller may see it. */
  report?: string;
  failure?: StepFailure;
  /** When its wait or backoff is over, on the store's clock. */
  wakeAt?: number;
  detail: StepDetail;
  /** Whether an answer has been accepted. Only `RunStore.answer` writes that. */
  answered?: true;
  startedAt: number;
  endedAt?: number;
}

/** A run with its checkpoints, in order. */
export interface RunHistory {
  run: RunRecord;
  checkpoints: Checkpoint[];
  /** The sizes of the results or reports that a read has left out, by the names of their steps. */
  omitted?: Map<string, number>;
}

/** Whether a run's status is its last, unless it is retried. */
export function hasEnded({ status }: { status: RunStatus }): boolean {
  return status !== 'running' && status !== 'waiting';
}

/** Whether a run has ended with an undo that failed. */
export function hasFailedUndo({ run, checkpoints }: RunHistory): boolean {
  return (
    hasEnded(run) && checkpoints.some(({ kind, status }) => kind === 'undo' && status === 'failed')
  );
}

/** When a run begins, if it is still waiting out its delay. */
export function delayedUntil({ run, checkpoints }: RunHistory): number | undefined {
  // A release that knows no delays may have begun it.
  const isOver = checkpoints.length > 0 || run.cancelRequested || hasEnded(run);
  return isOver ? undefined : run.beginsAt;
}

/** Whether a step has an outcome to replay. */
export function isFinished({ status }: Checkpoint): boolean {
  return status === 'completed' || status === 'failed';
}

/** The name of the step that undoes another. No workflow can use it, as it begins with a space. */
export function undoName(step: string): string {
  return ` undo ${step}`;
}

/**
 * The row that says why a run is held. It has the kind of an undo, which every release leaves out of
 * a run's steps, and its inbox finds the held runs.
 */
export const HOLD = { name: ' code', kind: 'undo', inbox: 'code' } as const;

/** The row that holds a run, unless the run has gone on since. The checkpoints must be in order. */
export function holdOf(checkpoints: Checkpoint[]): Checkpoint | undefined {
  const last = checkpoints.at(-1);
  return last?.name === HOLD.name && last.status === 'waiting' ? last : undefined;
}

/** A mismatch as a sentence. */
export function describeMismatch({ recorded, requested }: Mismatch): string {
  return `It has taken the step '${recorded}', which the code no longer reaches, and the new step '${requested}' might repeat it.`;
}

/** The sum of some uses, or nothing if there is none. */
export function totalUsage(uses: (Usage | undefined)[]): Usage | undefined {
  const known = uses.filter((each) => each !== undefined);
  const sum = (key: keyof Usage) => known.reduce((total, each) => total + each[key], 0);
  return known[0] && { inputTokens: sum('inputTokens'), outputTokens: sum('outputTokens') };
}

/** About how many bytes a checkpoint's values take as stored. */
export function sizeOf({
  result,
  report,
  detail,
}: Pick<Partial<Checkpoint>, 'result' | 'report' | 'detail'>): number {
  const question = detail?.question && JSON.stringify(detail.question);
  return bytesOf(result) + bytesOf(report) + bytesOf(question);
}

function bytesOf(text?: string): number {
  return text ? Buffer.byteLength(text) : 0;
}
