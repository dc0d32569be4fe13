import { digest } from '../../values/digest.js';
import { isResultLost } from '../engine-error.js';
import {
  type Checkpoint,
  isFinished,
  RUN_TIMEOUT,
  type RunFailure,
  type RunHistory,
  undoName,
} from '../store/records.js';
import type { RetryPlan } from '../store/run-store.js';

/**
 * Which steps a retry runs again: those that were undone or withdrawn, and failures from the one
 * that ended the run, or from the first undone step. A failure that the code dealt with before
 * then stands, so that the run keeps to the path that it took.
 */
export function planRetry(
  { run, checkpoints }: RunHistory,
  stale: string[] = [],
): RetryPlan['reset'] {
  const undos = new Set(
    checkpoints.filter(({ status }) => status === 'completed').map(({ name }) => name),
  );
  const steps = checkpoints.filter(({ kind }) => kind !== 'undo');
  const isUndone = ({ name }: Checkpoint) => undos.has(undoName(name));
  const firstUndone = steps.find(isUndone)?.ordinal ?? Infinity;
  const blamed = blamedStep(run.failure, checkpoints);
  const toldOf = mayHaveActed(run.failure) ? blamed : undefined;
  // A timeout is no step's fault, and may have interrupted several.
  const isTimeout = run.failure?.code === RUN_TIMEOUT && run.failure.step === undefined;
  const causes = [steps.find(wasInterrupted), isTimeout ? undefined : blamed];
  const from = Math.min(firstUndone, ...causes.map((step) => step?.ordinal ?? Infinity));

  const upTo = checkpoints.at(-1)?.ordinal ?? 0;

  return steps.flatMap((step) => {
    const { name, kind, status, ordinal, detail } = step;
    const isAsk = kind === 'approval' || kind === 'input';
    // What was approved has been undone, or an unknown part of it done.
    const isSpent = kind === 'approval' && (ordinal > firstUndone || detail.singleUse);
    const isStale = isSpent || stale.includes(name);
    // Only a person may decide to repeat a step that may have acted, and only the one they were told of.
    const mustStand = mayHaveActed(step.failure?.shown) && step !== toldOf;
    if (step.failure?.shown.code === 'rejected') return [];
    const hasFailed = status === 'failed' && ordinal >= from && !mustStand;
    if (!(isUndone(step) || isStale || hasFailed || status === 'withdrawn')) return [];
    const isNew = isUndone(step) || isAsk;
    const round = (detail.round ?? 0) + Number(isNew);
    const after = detail.redone?.after ?? ordinal;
    const redone = { after, upTo, outcome: detail.redone ? undefined : outcomeOf(step) };
    return {
      name,
      detail: {
        round: round || undefined,
        childId: isNew ? undefined : detail.childId,
        added: detail.added,
        redone,
      },
    };
  });
}

/** The step that a run's failure names, or else the last that had finished. */
export function blamedStep(
  failure: RunFailure | undefined,
  checkpoints: Checkpoint[],
): Checkpoint | undefined {
  const steps = checkpoints.filter(({ kind }) => kind !== 'undo');
  return steps.find(({ name }) => name === failure?.step) ?? steps.findLast(isFinished);
}

/**
 * Tells the steps that unchanged code may no longer reach: those that followed a step which a retry
 * has reset, unless that has given the same result again.
 */
export function mayBeOffPath(checkpoints: Checkpoint[]): (step: Checkpoint) => boolean {
  const spans = checkpoints.flatMap((step) => {
    const { redone } = step.detail;
    if (!redone) return step.status === 'reset' ? { after: step.ordinal, upTo: Infinity } : [];
    return redone.outcome && redone.outcome === outcomeOf(step) ? [] : redone;
  });
  return ({ ordinal }) => spans.some(({ after, upTo }) => ordinal > after && ordinal <= upTo);
}

function mayHaveActed(failure?: Pick<RunFailure, 'code' | 'message'>): boolean {
  return failure?.code === 'outcome_unknown' || isResultLost(failure);
}

function wasInterrupted({ kind, status, failure }: Checkpoint): boolean {
  return kind === 'step' && status === 'failed' && failure?.thrown.code === RUN_TIMEOUT;
}

function outcomeOf({ status, result }: Checkpoint): string | undefined {
  return status === 'completed' ? digest(result ?? null).slice(0, 8) : undefined;
}
