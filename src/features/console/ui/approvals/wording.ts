import type { Outcome, Standing } from '../../approvals/api.js';

/** A state in words, with the colour that goes with it. */
export interface Wording {
  tone: 'neutral' | 'good' | 'bad' | 'warn' | 'info';
  text: string;
}

const OUTCOMES: Record<Outcome['status'], Wording> = {
  running: { tone: 'info', text: 'Not finished yet' },
  waiting: { tone: 'info', text: 'Not finished yet' },
  completed: { tone: 'good', text: 'Completed' },
  partial: { tone: 'warn', text: 'Completed in part' },
  failed: { tone: 'bad', text: 'Then failed' },
  cancelled: { tone: 'warn', text: 'Then cancelled' },
};

const FAILURES: Record<string, Wording | undefined> = {
  approval_stale: { tone: 'bad', text: 'Stale, not executed' },
  outcome_unknown: { tone: 'bad', text: 'Outcome unknown' },
};

/** What came of an approval that was granted. Only a run that completed is shown as good. */
export function outcomeOf(outcome?: Outcome): Wording {
  if (!outcome) return { tone: 'neutral', text: 'Outcome not known' };
  const failure = outcome.status === 'failed' ? FAILURES[outcome.error?.code ?? ''] : undefined;
  return failure ?? OUTCOMES[outcome.status];
}

/** Whether a run has yet to end. */
export function isUnderWay(outcome?: Outcome): boolean {
  return outcome?.status === 'running' || outcome?.status === 'waiting';
}

/** A person's name with their id, since two people can share a name. */
export function personOf(id: string, name?: string): string {
  return name && name !== id ? `${name} (${id})` : id;
}

/** Who decided which way, as a sentence without its full stop. */
export function decisionOf({ status, approver, approverName }: Standing, viewerId: string): string {
  if (status === 'pending') return 'This is waiting for a decision';
  if (status === 'expired') return 'This expired before anyone decided';
  if (status === 'withdrawn') return 'This was withdrawn before anyone decided';
  if (approver === viewerId) return `You ${status} this`;
  return `${personOf(approver ?? 'Someone', approverName)} ${status} this`;
}
