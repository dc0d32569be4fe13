import {
  BadRequestException,
  ForbiddenException,
  Inject,
  Injectable,
  NotFoundException,
} from '@nestjs/common';
import { Engine, INPUT_ONLY, type RunSnapshot, isUnreadable } from '../../../lib/engine/index.js';
import { readCursor, toCursor } from '../../../lib/values/cursor.js';
import type { Principal } from '../../../lib/values/principal.js';
import { missingAccess } from '../../auth/access.js';
import { laterCaller } from '../../auth/caller.js';
import { ToolCatalog } from '../../catalog/registry/tool.catalog.js';
import { countUpTo } from '../../options/rules.js';
import { SETTINGS, type Settings } from '../../options/settings.js';
import { Database } from '../../storage/index.js';
import {
  type ApprovalOutline,
  ApprovalStore,
  type DecisionPosition,
} from '../../storage/runs/index.js';
import { RunAccessPolicy } from '../runs/run-access.policy.js';
import { RunMasker } from '../runs/run.masker.js';
import { inboxOf } from './approval.asker.js';
import {
  type Approval,
  type ApprovalPage,
  type ApprovalRepeat,
  decisionOf,
  requesterOf,
  toApproval,
} from './approval.js';
import { ListBudget } from './list.budget.js';
import { APPROVAL_STALE } from './preview.js';

const MAX_REPEATS = 10;
const DEFAULT_PAGE = 50;
const MAX_PAGE = 200;
/** How many decisions one page looks through, since most may be for other roles. */
const MAX_SCANNED = 10_000;
const SCAN = 250;

/** An approval, and the digest that it shares with its repeats. */
export interface FoundApproval {
  approval: Approval;
  request?: string;
}

/** Shows an approval, open or not, to those who may decide it or could have. */
@Injectable()
export class ApprovalReader {
  private readonly store: ApprovalStore;

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly engine: Engine,
    private readonly policy: RunAccessPolicy,
    private readonly catalog: ToolCatalog,
    database: Database,
  ) {
    this.store = new ApprovalStore(database);
  }

  /** Throws 404 for one that is unknown or of another tenant, and 403 for one that is others' to decide. */
  async get(principal: Principal, approvalId: string): Promise<Approval> {
    const found = await this.find(principal, approvalId);
    if (!found) throw noSuchApproval();
    const objection = this.policy.objectionToDeciding(principal, found.approval);
    if (objection) throw new ForbiddenException(objection);
    await this.addRepeats(principal, [found]);
    return found.approval;
  }

  /** One page of the approved and the rejected, latest decision first. */
  async decided(
    principal: Principal,
    { limit = DEFAULT_PAGE, cursor }: { limit?: number; cursor?: string } = {},
  ): Promise<ApprovalPage> {
    const faults = countUpTo(MAX_PAGE)(limit, 'limit');
    if (faults.length > 0) throw new BadRequestException(faults.join(' '));
    const before = cursor === undefined ? undefined : positionIn(cursor);
    const { outlines, last } = await this.scan(principal, limit, before);
    const budget = new ListBudget();
    const page: FoundApproval[] = [];
    for (const { id } of outlines) {
      // As in the inbox, one that cannot be decrypted is left out. The log and the health check tell of it.
      const found = await this.find(principal, id).catch((error: unknown) => {
        if (!isUnreadable(error)) throw error;
      });
      if (found) page.push({ ...found, approval: budget.fit(found.approval) });
    }
    await this.addRepeats(principal, page);
    const items = page.map(({ approval }) => approval);
    return last ? { items, nextCursor: toCursor(last) } : { items };
  }

  /** Gives approvals their `repeats`. */
  async addRepeats(principal: Principal, found: FoundApproval[]): Promise<void> {
    const requests = [...new Set(found.flatMap(({ request }) => request ?? []))];
    const others = (await this.store.ofRequests(requests, MAX_REPEATS + 1))
      .filter(({ roles }) => !missingAccess(principal, { roles }))
      .sort((a, b) => b.requestedAt - a.requestedAt);
    for (const { approval, request } of found) {
      const same = others.filter((other) => other.request === request && other.id !== approval.id);
      approval.repeats = same.slice(0, MAX_REPEATS).map(toRepeat);
    }
  }

  /** Any approval of the principal's tenant, whoever may decide it. */
  async find(principal: Principal, approvalId: string): Promise<FoundApproval | undefined> {
    const runId = runIdIn(approvalId);
    const run = runId === undefined ? undefined : await this.engine.runs.get(runId, INPUT_ONLY);
    if (!run || !this.policy.maySee({ kind: 'operator', caller: laterCaller(principal) }, run))
      return undefined;
    const outline = { ...run, id: run.runId, failure: run.error };
    const record = await this.store.get(outline, approvalId);
    if (!record) return undefined;
    const { name, requestedAt: startedAt, expiresAt: wakeAt, question } = record;
    const approval: Approval = {
      ...toApproval(outline, { name, startedAt, wakeAt }, question),
      ...decisionOf(record),
      ...(record.status !== 'pending' && { outcome: await this.outcomeOf(run) }),
    };
    return { approval, request: question.request };
  }

  private async outcomeOf({ runId, status, error }: RunSnapshot): Promise<Approval['outcome']> {
    if (!error) return { status };
    const message = new RunMasker(this.catalog, this.settings.redact).text(error.message);
    const step = error.code === APPROVAL_STALE ? error.step : undefined;
    const changes = step && (await this.store.causeOf(runId, step));
    return { status, error: { ...error, message }, ...(changes && { changes }) };
  }

  /** `last` is where the next page goes on, if there may be one. */
  private async scan(principal: Principal, limit: number, before?: DecisionPosition) {
    const outlines: ApprovalOutline[] = [];
    let last = before;
    for (let scanned = 0; scanned < MAX_SCANNED; scanned += SCAN) {
      const batch = await this.store.decided(inboxOf(principal.tenant), SCAN, last);
      for (const outline of batch) {
        const { requester, roles } = outline;
        if (!this.policy.objectionToDeciding(principal, { requester: requester.id, roles })) {
          if (outlines.length === limit) return { outlines, last };
          outlines.push(outline);
        }
        last = positionOf(outline);
      }
      if (batch.length < SCAN) return { outlines };
    }
    return { outlines, last };
  }
}

/** The id of an approval's run, if the text can be an approval's id. */
export function runIdIn(approvalId: string): string | undefined {
  return /^([\da-f-]{36})\.[\da-f]{32}$/.exec(approvalId)?.[1];
}

/** The same for an approval that is unknown and for one of another tenant. */
export function noSuchApproval(): NotFoundException {
  return new NotFoundException('There is no such approval.');
}

function toRepeat(outline: ApprovalOutline): ApprovalRepeat {
  const { id, runId, requester, requestedAt } = outline;
  const { comment: _comment, ...decision } = decisionOf(outline);
  return { id, runId, ...requesterOf(requester), requestedAt: new Date(requestedAt), ...decision };
}

function positionOf({ id, runId, decidedAt = 0 }: ApprovalOutline): DecisionPosition {
  return [decidedAt, runId, id.slice(runId.length + 1)];
}

function positionIn(cursor: unknown): DecisionPosition {
  const [at, runId, key] = readCursor(cursor, /^(\d{1,15}):([\da-f-]{36}):([\da-f]{32})$/);
  if (runId && key) return [Number(at), runId, key];
  throw new BadRequestException('cursor must be the nextCursor of an earlier page.');
}
