import { isResultLost, type RunSnapshot } from '../../../lib/engine/index.js';
import type { DataResult } from '../../calls/results/reply.js';
import type { Standing } from './run-access.policy.js';
import type { Run } from './run.js';

type RunState = Omit<Run, 'next'>;

const START_ANEW = 'A retry would end the same way: start a new run once the cause is mended.';
const NOT_ALLOWED = 'It was not allowed, so do not ask for it again.';

/** For the failures that a plain retry cannot mend. A run keeps the input and the definition that it began with. */
const NO_RETRY = new Map([
  ['rejected', 'Do not ask for it again.'],
  [
    'approval_stale',
    'Things have changed since the approval. If the user still wants it, run_retry asks for a new approval.',
  ],
  ['outcome_unknown', 'Do not repeat it until a person has checked what took effect.'],
  ...['denied', 'access_lost'].map((code) => [code, NOT_ALLOWED] as const),
  ...[
    'fail_step',
    'expression_failed',
    'expression_limit',
    'wrong_type',
    'max_steps',
    'state_too_large',
    'too_many_items',
    'too_many_steps',
    'too_deep',
  ].map((code) => [code, START_ANEW] as const),
]);

/** A run, with what a model should do about it as it stands. */
export function withAdvice(
  run: RunState,
  { output, parentId }: RunSnapshot,
  obstacle?: string,
): Run {
  const notices = (output as DataResult | undefined)?.notices ?? [];
  const advice = adviceOnObstacle(obstacle) ?? adviceOnWaits(run) ?? adviceOnStatus(run, parentId);
  return Object.assign({}, run, { next: [advice, ...noticeOfOmitted(run), ...notices].join(' ') });
}

/** The advice for an owner who is shown only a run's status and waits. */
export function adviceWithoutAccess(run: RunState, standing: Standing): string {
  const lead = `You cannot call ${run.workflow}, so only the status of its run is shown.`;
  return [lead, standing === 'hidden' && adviceOnWaits(run), ...noticeOfOmitted(run)]
    .filter(Boolean)
    .join(' ');
}

function noticeOfOmitted({
  steps,
  omittedSteps,
  waitingFor = [],
  omittedWaits,
}: RunState): string[] {
  const share = (what: string, listed: number, omitted?: Record<string, number>) => {
    if (!omitted) return [];
    const total = Object.values(omitted).reduce((sum, count) => sum + count, listed);
    return [`${listed} of its ${total} ${what}`];
  };
  const shares = [
    ...share('steps', steps.length, omittedSteps),
    ...share('waits', waitingFor.length, omittedWaits),
  ].join(' and ');
  return shares ? [`Only ${shares} are listed: run_get with allSteps: true gives them all.`] : [];
}

function adviceOnObstacle(obstacle?: string): string | undefined {
  const advice =
    'Do not start it again: call run_get later, and if nothing has changed, tell the user that an operator has to look.';
  return obstacle && `The run may be stuck. ${obstacle} ${advice}`;
}

function adviceOnWaits({ waitingFor = [] }: RunState): string | undefined {
  const hold = waitingFor.find(({ kind }) => kind === 'code');
  if (hold) {
    const lead = hold.runId ? `The run's descendant ${hold.runId} is held` : 'The run is held';
    const advice =
      'Do not start it again: tell the user that a developer has to deploy code that fits it. run_cancel would end it without undoing the step that the code no longer reaches.';
    return [`${lead}, because its workflow has changed.`, hold.message, advice]
      .filter(Boolean)
      .join(' ');
  }
  const question = waitingFor.find(({ kind }) => kind === 'input');
  const link = waitingFor.some(({ url }) => url)
    ? ' Give the user the url in waitingFor, at which an approver can decide.'
    : '';
  if (question) {
    const runId = question.runId ? `the runId '${question.runId}'` : 'this runId';
    return `The run needs an answer: call run_respond with ${runId}, the name '${question.name}' and a value.${link}`;
  }
  if (waitingFor.some(({ kind }) => kind === 'approval'))
    return `Another person has to approve this, which you cannot do: tell the user, do not ask again, and call run_get with this runId later.${link}`;
  if (!waitingFor.some(({ kind }) => kind === 'queue')) return undefined;
  return 'The run is queued behind others, and goes on by itself when its turn comes. Do not start it again: call run_get with this runId later.';
}

function adviceOnStatus({ status, error, undo }: RunState, parentId?: string): string {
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
    case 'failed': {
      if (isResultLost(error))
        return `The step did its work, but its result could not be kept: tell the user, and do not repeat it.${leftOver}`;
      const retry = parentId
        ? `It is a step of run ${parentId}: call run_get with that runId.`
        : 'Once the cause is mended, run_retry goes on from the failed step.';
      return `The run has failed: tell the user why. ${NO_RETRY.get(error?.code ?? '') ?? retry}${leftOver}`;
    }
  }
}
