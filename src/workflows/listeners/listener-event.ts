import type { Approval } from '../approvals/approval.js';
import type { Run, RunStep, RunSummary } from '../runs/run.js';

/** Every type of event that a listener can hear. */
export const LISTENER_TYPES = [
  'run.completed',
  'run.failed',
  'run.cancelled',
  'approval.requested',
  'approval.ended',
] as const;

/** What a listener hears of. A `partial` run counts as completed. */
export type ListenerType = (typeof LISTENER_TYPES)[number];

/**
 * A run as it was when it ended. Its `output` is not masked. For an internal error, `error.message`
 * only points to the log.
 */
export interface EndedRun extends RunSummary, Pick<Run, 'output' | 'usage'> {
  /** Without their results, which `WorkflowsService.get` has. */
  steps: Omit<RunStep, 'result'>[];
}

/** A run has ended. One that is retried ends again, with another `id`. */
export interface RunEndedEvent {
  /** The same for every listener, and on every repeat. */
  id: string;
  type: 'run.completed' | 'run.failed' | 'run.cancelled';
  run: EndedRun;
}

/** An approval has begun to wait. */
export interface ApprovalRequestedEvent {
  /** The same for every listener, and on every repeat. */
  id: string;
  type: 'approval.requested';
  approval: Approval;
}

/** An approval waits no longer. Its `status` says why. */
export interface ApprovalEndedEvent {
  /** The same for every listener, and on every repeat. */
  id: string;
  type: 'approval.ended';
  approval: Approval;
}

/** Any event. */
export type ListenerEvent = RunEndedEvent | ApprovalRequestedEvent | ApprovalEndedEvent;

/** The run that an event is about. */
export function subjectOf(event: ListenerEvent): Pick<Run, 'runId' | 'workflow'> {
  const { runId } = 'run' in event ? event.run : event.approval;
  return { runId, workflow: 'run' in event ? event.run.workflow : event.approval.tool };
}
