import { BadRequestException, Injectable } from '@nestjs/common';
import { readCursor, toCursor } from '../../../../lib/values/cursor.js';
import type { Principal } from '../../../../lib/values/principal.js';
import {
  type Approval,
  ApprovalReader,
  type InboxPosition,
  InboxReader,
  isRunId,
} from '../../../extension/index.js';
import type { ApprovalView, History, Inbox, InboxCount } from './api.js';
import { approvalRow, approvalView } from './approval-view.js';
import { matcherOf } from './search.js';

const DECISIONS_SHOWN = 50;
const DECISIONS_SEARCHED = 200;

const DECISIONS = new Map<string, (approval: Approval) => boolean>([
  ['approved', ({ status }) => status === 'approved'],
  ['rejected', ({ status }) => status === 'rejected'],
  [
    'troubled',
    ({ status, outcome }) =>
      status === 'approved' && ['failed', 'partial', 'cancelled'].includes(outcome?.status ?? ''),
  ],
]);

interface Search {
  q?: string;
  cursor?: string;
}

/** Counts, searches and shows the approvals that a person may decide, or could have. */
@Injectable()
export class ConsoleApprovalService {
  constructor(
    private readonly inbox: InboxReader,
    private readonly reader: ApprovalReader,
  ) {}

  async count(principal: Principal): Promise<InboxCount> {
    const { found, next } = await this.inbox.stretch(principal);
    return { count: found.length, isPartial: next !== undefined };
  }

  async pending(principal: Principal, { q, cursor }: Search): Promise<Inbox> {
    const matches = matcherOf(q);
    const after = cursor === undefined ? undefined : positionOf(cursor);
    const { found, hasOthers, next } = await this.inbox.stretch(principal, after);
    const matching = found.filter(({ approval }) => matches(approval));
    await this.reader.addRepeats(principal, matching);
    const items = matching.map(({ approval }) => approvalRow(approval));
    const nextCursor = next && toCursor(next);
    return { items, count: found.length, hasOthers, nextCursor };
  }

  async decided(principal: Principal, search: Search & { status?: string }): Promise<History> {
    const { q, status, cursor } = search;
    const matches = matcherOf(q);
    const hasStatus = status === undefined ? () => true : DECISIONS.get(status);
    if (!hasStatus)
      throw new BadRequestException(`status must be one of ${[...DECISIONS.keys()].join(', ')}.`);
    const limit = q || status ? DECISIONS_SEARCHED : DECISIONS_SHOWN;
    const { items, nextCursor } = await this.reader.decided(principal, { limit, cursor });
    return {
      items: items.filter(hasStatus).filter(matches).map(approvalRow),
      searched: items.length,
      tooLarge: q ? items.filter((each) => '$omitted' in each.arguments).length : 0,
      nextCursor,
    };
  }

  async get(principal: Principal, approvalId: string): Promise<ApprovalView> {
    return approvalView(await this.reader.get(principal, approvalId));
  }
}

function positionOf(cursor: string): InboxPosition {
  const [at, runId, name] = readCursor(cursor, /^(\d{1,15}):([^:]+):(.+)$/s);
  if (name && !name.includes('\0') && isRunId(runId)) return [Number(at), runId, name];
  throw new BadRequestException('cursor must be the nextCursor of an earlier page.');
}
