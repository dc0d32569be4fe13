import { Injectable } from '@nestjs/common';
import type { RunEnd, RunRecord, RunStatus } from '../../../lib/engine/index.js';
import { newId } from '../../../lib/values/id.js';
import { within } from '../../../lib/values/within.js';
import { type Attempt, AuditLog, type AuditOutcome } from '../../audit/index.js';
import { laterCaller } from '../../auth/caller.js';
import { OutputScreener } from '../../calls/results/output.screener.js';
import { secretKeys } from '../../calls/sensitive.js';
import { ToolCatalog } from '../../catalog/registry/tool.catalog.js';
import { type EndAuditor, isDelivery, type RowsOfEnd } from '../../storage/runs/index.js';
import { AwaitedRuns } from './awaited-runs.js';

/** What the audit log says of a run with each status. */
export const OUTCOMES: Record<RunStatus, AuditOutcome> = {
  running: 'pending',
  waiting: 'pending',
  completed: 'ok',
  partial: 'ok',
  failed: 'error',
  cancelled: 'cancelled',
};

/** How long a run's end waits for the output guardrails to pass its error. */
const SCREEN_MS = 5000;

/** Gives the end of a run an audit row, unless the row of its call is going to tell it. */
@Injectable()
export class EndRecorder implements EndAuditor {
  /** An end whose commit was never confirmed is sent again, and must not get a second row. */
  private readonly rowIds = new WeakMap<RunEnd, string>();

  constructor(
    private readonly audit: AuditLog,
    private readonly awaited: AwaitedRuns,
    private readonly catalog: ToolCatalog,
    private readonly screener: OutputScreener,
  ) {}

  async end(
    run: RunRecord,
    end: RunEnd,
    commit: (rows?: RowsOfEnd) => Promise<boolean>,
  ): Promise<boolean> {
    if (!this.audit.isOn || isDelivery(run.workflow)) return commit();
    const withinCall = this.awaited.endWithinCall(run.id, commit);
    if (withinCall) return withinCall;
    const rows = this.audit.prepare(await this.attemptOf(run, end));
    const isHeld = await commit(rows);
    if (isHeld) rows.report();
    return isHeld;
  }

  private async attemptOf(run: RunRecord, end: RunEnd): Promise<Attempt> {
    const id = this.rowIds.get(end) ?? newId();
    this.rowIds.set(end, id);
    const { principal } = run;
    return {
      id,
      kind: 'end',
      at: new Date(end.endedAt),
      outcome: OUTCOMES[end.status],
      principalId: principal.id,
      tenant: principal.tenant,
      grantId: principal.grantId,
      client: principal.client,
      tool: run.workflow,
      runId: run.id,
      subjects: end.subjects ?? run.subjects,
      error: await this.errorOf(run, end),
      secretKeys: () => secretKeys(this.catalog.all()),
      durationMs: Math.max(end.endedAt - run.createdAt, 0),
      traceId: run.traceparent?.slice(3, 35),
    };
  }

  // An app's own message can quote the very data that a guardrail keeps out of results.
  private async errorOf(run: RunRecord, { status, failure }: RunEnd): Promise<string | undefined> {
    if (status !== 'failed' || !failure) return undefined;
    const tool = this.catalog.get(run.workflow);
    const request = { caller: laterCaller(run.principal) };
    const screening = tool && this.screener.message(failure.message, { id: run.id, tool, request });
    const message = screening && (await within(SCREEN_MS, screening).catch(() => undefined));
    return message ?? `The run failed with ${failure.code}.`;
  }
}
