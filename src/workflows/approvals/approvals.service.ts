import { BadRequestException, Injectable } from '@nestjs/common';
import type { Observable } from 'rxjs';
import { laterCaller } from '../../auth/caller.js';
import type { PrincipalInput } from '../../options/auth-options.js';
import { count } from '../../options/rules.js';
import { requirePrincipal } from '../http-errors.js';
import { ApprovalFeed } from './approval.feed.js';
import type { Approval, ApprovalEvent, ApprovalPage } from './approval.js';
import { ApprovalReader } from './approval.reader.js';
import { DecisionService } from './decision.service.js';

/** A person's answer to an approval. */
export interface Decision {
  approved: boolean;
  /** Who decides: of the requester's tenant, with one of the approval's roles, and someone else. */
  principal: PrincipalInput;
  comment?: string;
}

/**
 * Lists and decides approvals from the app's own code. Never offer it to a model as a tool.
 *
 * @example
 * ```ts
 * approvals.events
 *   .pipe(filter(({ type }) => type === 'requested'))
 *   .subscribe(({ approval }) => chat.notify(approval.roles, approval.id));
 * ```
 */
@Injectable()
export class ApprovalsService {
  /** Each change that this process commits. One can be lost in a crash, so `pending` is the truth. */
  readonly events: Observable<ApprovalEvent>;

  /** @internal */
  constructor(
    private readonly decisions: DecisionService,
    private readonly reader: ApprovalReader,
    feed: ApprovalFeed,
  ) {
    this.events = feed.events;
  }

  /** What a principal may decide, oldest first. `limit` is 200 by default. */
  async pending(
    principal: PrincipalInput,
    { limit }: { limit?: number } = {},
  ): Promise<Approval[]> {
    const faults = count(limit ?? 1, 'limit');
    if (faults.length > 0) throw new BadRequestException(faults.join(' '));
    return this.decisions.pending(requirePrincipal(principal), limit);
  }

  /** One approval, pending or not, that a principal may decide or could have. Throws 403 or 404. */
  async get(approvalId: string, principal: PrincipalInput): Promise<Approval> {
    return this.reader.get(requirePrincipal(principal), approvalId);
  }

  /**
   * The approved and rejected that a principal could have decided, latest decision first. `limit`
   * is 50 by default, and at most 200. Decisions that 0.1.0 stored may be missing, but `get` finds
   * them. One page looks through at most 10,000 decisions.
   */
  async decided(
    principal: PrincipalInput,
    page: { limit?: number; cursor?: string } = {},
  ): Promise<ApprovalPage> {
    return this.reader.decided(requirePrincipal(principal), page);
  }

  /**
   * Of two decisions the first wins. Throws Nest's exception for 400, 403, 404 or 409. The response
   * of a 409 has the `decision` that stands, if the principal could have made it.
   */
  async decide(approvalId: string, { principal, ...verdict }: Decision): Promise<Approval> {
    return this.decisions.decide(laterCaller(requirePrincipal(principal)), approvalId, verdict);
  }
}
