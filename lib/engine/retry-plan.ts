import { type Checkpoint, type RunHistory, undoName } from './records.js';
import type { RetryPlan } from './store.js';

/**
 * Which steps a retry runs again: those that were undone or withdrawn, and failures from the one
 * that ended the run, or from the first undone step. A failure that the code dealt with before
 * then stands, so that the run keeps to the path that it took.
 */
export function planRetry({ run, checkpoints }: RunHistory): RetryPlan {
  const undos = new Set(
    checkpoints.filter(({ status }) => status === 'completed').map(({ name }) => name),
  );
  const steps = checkpoints.filter(({ kind }) => kind !== 'undo');
  const isUndone = ({ name }: Checkpoint) => undos.has(undoName(name));
  const firstUndone = steps.find(isUndone)?.ordinal ?? Infinity;
  const last = steps.findLast(({ status }) => status === 'completed' || status === 'failed');
  const culprit = steps.find(({ name }) => name === run.failure?.step) ?? last;
  const from = Math.min(firstUndone, culprit?.ordinal ?? Infinity);

  const reset = steps.flatMap((step) => {
    const { name, kind, status, ordinal, detail } = step;
    const isAsk = kind === 'approval' || kind === 'input';
    // What was approved has been undone, or an unknown part of it done.
    const isStale = kind === 'approval' && ordinal > firstUndone;
    // Only a person may decide to repeat a step that may have acted, and only the one they were told of.
    const isUnknown = step.failure?.shown.code === 'outcome_unknown' && step !== culprit;
    if (step.failure?.shown.code === 'rejected') return [];
    const hasFailed = status === 'failed' && ordinal >= from && !isUnknown;
    if (!(isUndone(step) || isStale || hasFailed || status === 'withdrawn')) return [];
    const isNew = isUndone(step) || isAsk;
    const round = (detail.round ?? 0) + Number(isNew);
    return {
      name,
      detail: { round: round || undefined, childId: isNew ? undefined : detail.childId },
    };
  });
  return { reset };
}
