import {
  type Checkpoint,
  delayedUntil,
  describeMismatch,
  hasEnded,
  hasFailedUndo,
  isMasked,
  isResultLost,
  toOmitted,
  type RunHistory,
  type RunSnapshot,
  type StepSnapshot,
  undoName,
  type WaitSnapshot,
} from '../../../lib/engine/index.js';
import { type Program, START } from '../../../lib/graph/index.js';
import { decodeValue } from '../../../lib/values/checkpoint.js';
import { applyMarks, restoreClasses } from '../../../lib/values/restore-classes.js';
import type { DataResult } from '../../calls/results/reply.js';
import { isRecord } from '../../options/rules.js';
import { GATE_STEPS } from '../approvals/gate-steps.js';
import type { InputQuestion } from '../execution/questions.js';
import { type RunSummary, toSummary } from './run.js';
import type { RunMasker } from './run.masker.js';

/** The page asks for a live run every second, so its steps' results share this much. */
const RESULTS_BYTES = 512 * 1024;
const LEAST_RESULT_BYTES = 256;
const MOST_RESULT_BYTES = 16 * 1024;
const GATE_CHECKS = Object.values(GATE_STEPS).map(({ check }) => check);

/** A run in an operator's list. Times are epoch milliseconds. */
export type OperatorRow = ReturnType<typeof operatorRow>;

/** A run with its timeline, and the definition that it follows if it is declarative. */
export type OperatorRun = ReturnType<typeof operatorRun>;

/** A run for a list. Its key may be made from a secret that masking would not recognize. */
export function operatorRow(
  { tenant: _tenant, key: _key, error, createdAt, endedAt, ...row }: RunSummary,
  mask: RunMasker,
) {
  return {
    ...row,
    error: error && { ...error, message: mask.text(error.message) },
    createdAt: createdAt.getTime(),
    endedAt: endedAt?.getTime(),
  };
}

/** A run with its timeline. */
export function operatorRun(
  { run, checkpoints, omitted, snapshot }: RunHistory & { snapshot: RunSnapshot },
  masker: RunMasker,
) {
  const mask = masker.knowing(
    checkpoints
      .filter(({ kind }) => kind === 'input')
      .map((each) => ({ value: resultOf(each), sensitive: sensitiveOf(each) })),
  );
  const byName = new Map(checkpoints.map((each) => [each.name, each]));
  const waits = new Map(
    snapshot.waits.filter(({ kind }) => kind !== 'queue').map((wait) => [wait.name, wait]),
  );
  const share = Math.floor(RESULTS_BYTES / snapshot.steps.length);
  const resultBytes = Math.min(Math.max(share, LEAST_RESULT_BYTES), MOST_RESULT_BYTES);
  const steps = timelineOf(snapshot, checkpoints).map((step) => {
    const checkpoint = byName.get(step.name);
    const omittedBytes = omitted?.get(step.name);
    const undo = byName.get(undoName(step.name));
    const error = undo?.failure
      ? `Its undo failed: ${causeOf(undo.failure.shown.message, undo)}`
      : step.error && causeOf(step.error, checkpoint);
    return {
      ...outlineOf(step),
      result: omittedBytes
        ? toOmitted(omittedBytes)
        : mask.result(
            run.workflow,
            shownResultOf(checkpoint),
            resultBytes,
            sensitiveOf(checkpoint),
          ),
      error: error && mask.text(error),
      failedUndo: undo?.failure && { attempts: undo.attempts || 1, wakeAt: undo.wakeAt },
      childId: checkpoint?.detail.childId,
      ...waitOf(
        mask,
        step.status === 'withdrawn' ? checkpoint && askedBy(checkpoint) : waits.get(step.name),
      ),
    };
  });
  const { failure } = run;
  const mismatch = snapshot.waits.find(({ kind }) => kind === 'code')?.mismatch;
  const error = failure && {
    ...failure,
    message: causeOf(failure.message, byName.get(failure.step ?? '')),
  };
  return {
    ...operatorRow({ ...toSummary(run), error }, mask),
    principalName: run.principal.name,
    input: mask.input(run.workflow, snapshot.input),
    output: mask.result(run.workflow, (snapshot.output as DataResult | undefined)?.value),
    usage: snapshot.usage,
    steps,
    hold: mismatch && mask.text(describeMismatch(mismatch)),
    beginsAt: delayedUntil({ run, checkpoints }),
    isQueued: snapshot.waits.some(({ kind }) => kind === 'queue'),
    program: programOf(byName.get(START)),
    canCancel: !hasEnded(run) && !run.cancelRequested,
    canRetry:
      run.status === 'failed' &&
      failure?.code !== 'rejected' &&
      !isResultLost(failure) &&
      !run.parentId,
    canRetryUndo: hasFailedUndo({ run, checkpoints }),
    isUndoing: !hasEnded(run) && (run.cancelRequested || failure !== undefined),
  };
}

type TimelineStep = Omit<StepSnapshot, 'status'> & { status: StepSnapshot['status'] | 'withdrawn' };

/** A run's steps with the waits that it gave up, and without the step that stores its definition. */
function timelineOf({ steps }: RunSnapshot, checkpoints: Checkpoint[]): TimelineStep[] {
  const shown = new Set(steps.map(({ name }) => name));
  const withdrawn = checkpoints
    .filter(
      ({ name, kind, status }) => status === 'withdrawn' && kind !== 'undo' && !shown.has(name),
    )
    .map(({ name, kind, startedAt }): TimelineStep => ({
      name,
      kind,
      status: 'withdrawn',
      attempts: 0,
      startedAt,
    }));
  const places = new Map(checkpoints.map(({ name }, index) => [name, index]));
  const placeOf = ({ name, status }: TimelineStep) =>
    (status === 'running' ? undefined : places.get(name)) ?? checkpoints.length;
  return [...steps, ...withdrawn]
    .filter(({ name, status }) => name !== START || status === 'failed')
    .sort((a, b) => placeOf(a) - placeOf(b));
}

function askedBy({ kind, detail: { events, question } }: Checkpoint): ShownWait {
  return { kind, events, question };
}

function outlineOf({ name, kind, status, attempts, startedAt, endedAt }: TimelineStep) {
  return {
    name,
    kind: kind === 'undo' ? ('step' as const) : kind,
    status,
    attempts,
    startedAt,
    endedAt,
  };
}

// A caller is told only that there was an internal error. An operator needs to know which.
function causeOf(message: string, { failure }: Partial<Checkpoint> = {}): string {
  const isHidden = failure?.shown.message === message && isMasked(failure.shown);
  return isHidden ? `${failure.thrown.name}: ${failure.thrown.message}` : message;
}

// This package's own steps hold definitions, or arguments in a form that no mask would recognise.
function resultOf({ name = '', result }: Partial<Checkpoint> = {}): unknown {
  if (result === undefined || /^__\w+__$/.test(name)) return undefined;
  const value = decodeValue(result);
  if (!isRecord(value)) return value;
  if (GATE_CHECKS.includes(name) && 'pins' in value) return undefined;
  return name === 'execute' && Array.isArray(value.notices) ? value.value : value;
}

// Without their classes, objects are shown as they were under the options of their own workflow.
function shownResultOf(checkpoint?: Checkpoint): unknown {
  const marks = checkpoint?.detail.classes?.map((mark) => ({ ...mark, classId: undefined }));
  return marks ? restoreClasses(applyMarks(resultOf(checkpoint), marks)) : resultOf(checkpoint);
}

function sensitiveOf(checkpoint?: Checkpoint): string[][] {
  return (checkpoint?.detail.question as InputQuestion | undefined)?.sensitive ?? [];
}

function programOf({ result }: Partial<Checkpoint> = {}): Program | undefined {
  const value = result === undefined ? undefined : decodeValue(result);
  const isProgram = isRecord(value) && isRecord(value.graph) && isRecord(value.tools);
  return isProgram ? (value as unknown as Program) : undefined;
}

type ShownWait = Pick<WaitSnapshot, 'events' | 'question' | 'wakeAt'> & { kind: string };

function waitOf(mask: RunMasker, wait?: ShownWait) {
  if (!wait) return {};
  const { id, message, roles } = (wait.question ?? {}) as {
    id?: string;
    message?: string;
    roles?: string[];
  };
  const isApproval = wait.kind === 'approval';
  return {
    wakeAt: wait.wakeAt,
    waitsFor: (isApproval ? roles : wait.events)?.join(' or ') ?? (message && mask.text(message)),
    approvalId: isApproval ? id : undefined,
  };
}
