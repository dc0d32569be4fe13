import type {
  Checkpoint,
  RenameOptions,
  RunFailure,
  RunOutline,
  RunStatus,
} from '../../../lib/engine/index.js';
import type { Duration } from '../../../lib/values/duration.js';
import type { Principal } from '../../../lib/values/principal.js';
import type { ApprovalPreview } from '../../catalog/tool-options.js';

/** Something that a run waits for a person to decide. */
export interface Approval {
  id: string;
  runId: string;
  /** The gated tool, or the workflow that asks. */
  tool: string;
  /** The name of its step. */
  name: string;
  /** One line that says what is to happen, from the tool's preview or from `wf.approval`. */
  title?: string;
  /** What the approver needs to know, as text under labels. */
  facts?: Record<string, string>;
  message?: string;
  /** What the tool or workflow gets, with sensitive fields masked. */
  arguments: Record<string, unknown>;
  /** The id of the principal who started the run. */
  requester: string;
  requesterName?: string;
  /** The name of the connected agent that asked for them. */
  client?: string;
  tenant?: string;
  /** An approver needs any one of these. */
  roles: string[];
  requestedAt: Date;
  expiresAt?: Date;
  /** It is `withdrawn` if its run ended first. */
  status: 'pending' | 'approved' | 'rejected' | 'expired' | 'withdrawn';
  /** The id of the principal who decided. */
  approver?: string;
  approverName?: string;
  comment?: string;
  decidedAt?: Date;
  /**
   * Up to 10 others of the same tool and arguments, newest first, that are pending or were decided
   * in the last 7 days. Not in events.
   */
  repeats?: ApprovalRepeat[];
  /** Where its run stands now. Only from `get` and `decided`, once it is no longer pending. */
  outcome?: {
    status: RunStatus;
    error?: RunFailure;
    /** For a preview that went stale: the old and the new values, which the requester is not told. */
    changes?: string;
  };
  /** Its page in the console. Only in events, and only when the console has a `publicUrl`. */
  url?: string;
}

/** Another approval of the same tool and arguments. */
export type ApprovalRepeat = Pick<
  Approval,
  | 'id'
  | 'runId'
  | 'status'
  | 'requester'
  | 'requesterName'
  | 'client'
  | 'requestedAt'
  | 'approver'
  | 'approverName'
  | 'decidedAt'
>;

/** One page of decided approvals. */
export interface ApprovalPage {
  items: Approval[];
  /** Present if there may be more. */
  nextCursor?: string;
}

/** A change in an approval. */
export interface ApprovalEvent {
  type: 'requested' | Exclude<Approval['status'], 'pending'>;
  approval: Approval;
}

/** The options of `wf.approval`. */
export interface ApprovalRequest extends RenameOptions, Partial<ApprovalPreview> {
  /** An approver needs any one of these. */
  roles: readonly string[];
  /** What the approver is asked. */
  message?: string;
  /** After this long the wait throws `WaitTimeoutError`. */
  timeout?: Duration;
}

/** What `wf.approval` gives. */
export interface Approved {
  /** The id of the principal who approved. */
  approver: string;
  comment?: string;
}

/** What is stored of an approval when it is asked for. */
export interface ApprovalQuestion extends Pick<
  Approval,
  'id' | 'title' | 'facts' | 'message' | 'roles' | 'arguments'
> {
  /** The digest that it shares with its repeats. 0.1.0 stored none. */
  request?: string;
}

/** What is stored of a decision. */
export interface ApprovalAnswer extends Approved {
  approved: boolean;
  approverName?: string;
}

/** Thrown into a workflow by `wf.approval`, or by a call to a gated tool, when a person says no. */
export class ApprovalRejectedError extends Error {
  override readonly name = 'ApprovalRejectedError';
  readonly code = 'rejected';

  /** By its code, since an error that is replayed has been rebuilt from its record. */
  static override [Symbol.hasInstance](error: unknown): boolean {
    return (error as { code?: unknown } | undefined)?.code === 'rejected';
  }
}

/** The approval that a step stands for. */
export function toApproval(
  run: Pick<RunOutline, 'id' | 'workflow' | 'principal'>,
  step: Pick<Checkpoint, 'name' | 'startedAt' | 'wakeAt'>,
  question: unknown,
): Approval {
  const { request: _request, ...shown } = structuredClone(question as ApprovalQuestion);
  return {
    ...shown,
    runId: run.id,
    tool: run.workflow,
    name: step.name,
    ...requesterOf(run.principal),
    tenant: run.principal.tenant,
    requestedAt: new Date(step.startedAt),
    expiresAt: step.wakeAt === undefined ? undefined : new Date(step.wakeAt),
    status: 'pending',
  };
}

/** The fields that say who asked. */
export function requesterOf({
  id,
  name,
  client,
}: Principal): Pick<Approval, 'requester' | 'requesterName' | 'client'> {
  return { requester: id, ...(name && { requesterName: name }), ...(client && { client }) };
}

/** The fields that say how an approval stands. */
export function decisionOf(stored: {
  status: Approval['status'];
  answer?: unknown;
  decidedAt?: number;
}): Pick<Approval, 'status' | 'approver' | 'approverName' | 'comment' | 'decidedAt'> {
  const { status, answer, decidedAt } = stored;
  if (decidedAt === undefined) return { status };
  const { approver, approverName, comment } = answer as ApprovalAnswer;
  return { status, approver, approverName, comment, decidedAt: new Date(decidedAt) };
}

/** The approval, if this row of its step begins it, or ends it without a decision. */
export function changedApproval(
  run: Pick<RunOutline, 'id' | 'workflow' | 'principal'>,
  step: Checkpoint,
  previous?: Checkpoint,
): Approval | undefined {
  const status = statusOf(step);
  if (!status || step.status === previous?.status) return undefined;
  const wakeAt = step.wakeAt ?? previous?.wakeAt;
  return { ...toApproval(run, { ...step, wakeAt }, step.detail.question), status };
}

function statusOf({ status, failure }: Checkpoint): Approval['status'] | undefined {
  if (status === 'waiting') return 'pending';
  if (status === 'withdrawn') return status;
  return failure?.shown.code === 'wait_timeout' ? 'expired' : undefined;
}
