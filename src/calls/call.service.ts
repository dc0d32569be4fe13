import { Inject, Injectable } from '@nestjs/common';
import { newId } from '../../lib/values/id.js';
import { within } from '../../lib/values/within.js';
import { actUnderGrant } from '../auth/acting-grant.js';
import { startsRun } from '../catalog/catalog-tool.js';
import { type Source, SourceRegistry } from '../catalog/registry/source.registry.js';
import { ToolCatalog } from '../catalog/registry/tool.catalog.js';
import { logError } from '../host/log.js';
import { inside } from '../host/middleware/passage.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { isMisconfigured } from '../storage/index.js';
import { type CallEnd, isError, isServerFault } from './call-end.js';
import { CallFactory } from './call.factory.js';
import type { Call, CallRequest, CheckedCall } from './call.js';
import { CallTracer } from './call.tracer.js';
import { CallTracker } from './call.tracker.js';
import { CallExecutor } from './execution/call.executor.js';
import { endOf, failureOf, masked } from './failure.js';
import { ListingService, unknownTool } from './listing.service.js';
import { Pipeline } from './pipeline.js';
import { Refusal } from './refusal.js';
import { ResultHolder } from './results/result.holder.js';
import { noteRefusedSubjects, noteSubjects } from './subjects.js';
import { traceparentOf } from './tracing.js';

const SHUTTING_DOWN = 'The server is shutting down, so the call did not run. Try again.';
/** How long a call that has used up its time still waits for its audit row. */
const AUDIT_GRACE_MS = 2000;

/** Makes calls: each in a span, through the pipeline, within its time, and with an audit row. */
@Injectable()
export class CallService {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly catalog: ToolCatalog,
    private readonly sources: SourceRegistry,
    private readonly calls: CallFactory,
    private readonly pipeline: Pipeline,
    private readonly executor: CallExecutor,
    private readonly listing: ListingService,
    private readonly tracker: CallTracker,
    private readonly tracer: CallTracer,
    private readonly results: ResultHolder,
  ) {}

  /** Never throws. The call's audit row is committed by the time it answers. */
  call(request: CallRequest): Promise<CallEnd> {
    const { principal } = request.caller;
    return principal.grantId === undefined
      ? this.route(request)
      : actUnderGrant(principal, () => this.route(request));
  }

  private route(request: CallRequest): Promise<CallEnd> {
    const source = request.entry ? undefined : this.sources.of(request.name);
    return source ? this.makeAtSource(request, source) : this.make(request);
  }

  /** A refusal may rest on an old list of tools. Nothing has been sent, so a newer list gets its say. */
  private async makeAtSource(request: CallRequest, source: Source): Promise<CallEnd> {
    await source.refresh();
    const tool = this.catalog.get(request.name);
    const end = await this.make(request);
    const isRefused = end.kind === 'failure' && ['invalid', 'unknown_tool'].includes(end.outcome);
    if (!isRefused || (tool && !tool.source)) return end;
    await source.refresh(true);
    const newer = this.catalog.get(request.name);
    return newer && newer !== tool ? this.make(request) : end;
  }

  private make(request: CallRequest): Promise<CallEnd> {
    const tool = request.entry ?? this.catalog.get(request.name);
    return this.tracer.trace(request, tool, async (span) => {
      const id = newId();
      span?.setAttribute('mcp.call.id', id);
      const call = this.calls.create(request, tool, {
        id,
        traceparent: span && traceparentOf(span),
      });
      const dueAt = performance.now() + call.deadline.timeout;
      this.tracker.add(call);
      try {
        return await this.conclude(call, await this.inTime(call), dueAt);
      } finally {
        this.tracker.remove(call);
      }
    });
  }

  /** At its timeout a call is aborted, and its `onError` has as long again. */
  private async inTime(call: Call): Promise<CallEnd> {
    const { deadline, audit, request } = call;
    let checked: CheckedCall | undefined;
    const attempt = async () => {
      if (!this.tracker.admits(call))
        throw new Refusal('error', SHUTTING_DOWN, { transient: true });
      const passed = (checked = await this.pipeline.check(call));
      if (!passed) throw await this.unknown(request);
      noteSubjects(passed);
      deadline.check();
      if (!passed.tool.info.readOnly || startsRun(passed.tool)) await this.announce(call);
      if (request.origin === 'client') await this.results.admit(passed.tool);
      const end = await inside(call.passage, () => this.executor.execute(passed));
      if (call.notices.drained) await call.notices.drained;
      return end;
    };
    const fail = (error: unknown) => {
      // Middleware may let a call through after its time is up.
      if (deadline.reason) call.passage?.finish(500);
      return inside(call.passage, () => endOf(call, error));
    };
    const end = await deadline.race(attempt().catch(fail));
    if (end && !checked) noteRefusedSubjects(call, end);
    if (end) return end;
    const caution = audit.hasBegun
      ? ' It may still take effect, so check before you repeat it.'
      : '';
    const refusal = deadline.isGivenUp
      ? new Refusal('cancelled', `${request.name} was stopped by the server's shutdown.${caution}`)
      : new Refusal(
          'timeout',
          `${request.name} did not finish within ${deadline.timeout} ms.${caution}`,
        );
    deadline.abort(refusal);
    if (deadline.isGivenUp) return endOf(call, refusal);
    const ending = inside(call.passage, () => checked && this.executor.timedOut(checked, refusal));
    const fallback = ending && (await within(deadline.timeout, ending));
    return fallback ?? endOf(call, refusal);
  }

  private async unknown({ name, caller, method = 'tools/call' }: CallRequest): Promise<Refusal> {
    const refusal = (message: string) => new Refusal('unknown_tool', message);
    if (method !== 'tools/call')
      return refusal(`Unknown ${name.slice(0, 128).replace(':', ': ')}.`);
    if (name === '') return refusal('A call needs params.name, the name of a tool.');
    return refusal(unknownTool(name, await this.listing.toolsFor(caller)));
  }

  private announce({ id, audit }: Call): Promise<void> {
    return audit.begin().catch((error: unknown) => {
      logError(`Call ${id} could not be recorded`, error);
      const advice = isMisconfigured(error)
        ? "The server's database lacks a table or a right, and its log says how to mend that."
        : 'Try again.';
      const message = `The call could not be recorded, so it did not run. ${advice} The call id is ${id}.`;
      throw new Refusal('error', message, { transient: true });
    });
  }

  /** Records a call's end. A client's large result is put aside for as long as that takes. */
  private async conclude(call: Call, end: CallEnd, dueAt: number): Promise<CallEnd> {
    let restore: ReturnType<ResultHolder['hold']>;
    try {
      if (call.tool && call.request.origin === 'client')
        restore = this.results.hold(call.tool, end);
    } catch (error) {
      end = await failureOf(call, error);
    }
    call.passage?.finish(statusOf(end));
    const recorded = this.settings.audit ? await this.record(call, end, dueAt) : end;
    return restore ? restore(recorded) : recorded;
  }

  private async record(call: Call, end: CallEnd, dueAt: number): Promise<CallEnd> {
    try {
      const patience = Math.max(Math.ceil(dueAt - performance.now()), AUDIT_GRACE_MS);
      const committing = call.audit.commit(end.outcome, end.error).then(() => true);
      if (!(await within(patience, committing)))
        throw new Error(`The database did not take the audit row within ${patience} ms.`);
    } catch (error) {
      // Data does not leave without a row. Work that was done has one, and is reported as done.
      if (!call.audit.hasBegun && !isError(end)) return { ...masked(call, error), transient: true };
      logError(`Call ${call.id} ended as ${end.outcome}, which could not be recorded`, error);
    }
    return end;
  }
}

/** The status with which a route would have ended. */
function statusOf(end: CallEnd): number {
  if (end.kind !== 'failure') return end.error === undefined ? 200 : 500;
  return end.status ?? (isServerFault(end) ? 500 : 400);
}
