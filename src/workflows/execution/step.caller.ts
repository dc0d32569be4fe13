import { Inject, Injectable } from '@nestjs/common';
import {
  INPUT_ONLY,
  Engine,
  EngineError,
  type HostStepContext,
  type ParentLink,
  resultLost,
  type RunContext,
} from '../../../lib/engine/index.js';
import { exceeds } from '../../../lib/values/measure.js';
import { lacksEnd } from '../../../lib/values/serialize.js';
import type { Caller } from '../../auth/caller.js';
import {
  type CallEnd,
  type Failure,
  isServerFault,
  runIdOf,
  valueOf,
} from '../../calls/call-end.js';
import type { CallRequest } from '../../calls/call.js';
import { CallService } from '../../calls/call.service.js';
import { DryRunService } from '../../calls/dry-run.service.js';
import type { Pins } from '../../calls/invocation/pinned-arguments.js';
import { Refusal } from '../../calls/refusal.js';
import { OutputScreener } from '../../calls/results/output.screener.js';
import { forModel, ReplyFitter } from '../../calls/results/reply.fitter.js';
import type { DataResult } from '../../calls/results/reply.js';
import type { GuardedCall } from '../../calls/stages/guardrail.runner.js';
import { type CatalogTool, isRepeatable, startsRun } from '../../catalog/catalog-tool.js';
import { SourceRegistry } from '../../catalog/registry/source.registry.js';
import { ToolCatalog } from '../../catalog/registry/tool.catalog.js';
import { logError } from '../../host/log.js';
import { SETTINGS, type Settings } from '../../options/settings.js';
import { asArguments } from './as-arguments.js';

const RESTORE_HINT =
  ' (a run has no credential of its own: if a guard needs one, make auth.restore a function)';
const HEADERS_HINT =
  ' (check that auth.restore gives the headers or the session that the guard reads)';

/** The run that makes a call. */
type Calling = Pick<RunContext, 'runId' | 'subjects'>;

/** Takes what a run's steps ask of other tools through the pipeline. */
@Injectable()
export class StepCaller {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly calls: CallService,
    private readonly catalog: ToolCatalog,
    private readonly screener: OutputScreener,
    private readonly sources: SourceRegistry,
    private readonly dryRuns: DryRunService,
    private readonly engine: Engine,
    private readonly fitter: ReplyFitter,
  ) {}

  /** The same while a tool's source is down, so that a resumed run meets the same kind of step. */
  startsRun(name: string): boolean {
    const tool = this.catalog.get(name);
    return tool ? startsRun(tool) : (this.sources.of(name)?.isGated ?? false);
  }

  /** Gives the tool's result: whole, or for a model as a client would get it. */
  async call(
    caller: Caller,
    name: string,
    args: unknown,
    { runId, subjects }: Calling,
    step: HostStepContext,
    isForModel = false,
  ): Promise<unknown> {
    await this.reach(name);
    const request = { caller, name, arguments: asArguments(args), runId, subjects, isForModel };
    const end = await this.send({ ...request, origin: 'run' }, step);
    if (end.kind === 'run') return end.runId;
    if (end.kind === 'result' && isForModel) return forModel(end.result);
    const { value, notices } = this.toKeep(name, end);
    if (notices.length > 0) throw this.notWhole(name, notices.join(' '));
    return value;
  }

  /** Executes a gated tool for its own run. */
  async callApproved(
    caller: Caller,
    tool: CatalogTool,
    args: unknown,
    pins: Pins,
    { runId, subjects }: Calling,
    step: HostStepContext,
  ): Promise<DataResult> {
    const request = { caller, name: tool.info.name, arguments: args, runId, subjects, pins };
    return this.toKeep(request.name, await this.send({ ...request, origin: 'approved' }, step));
  }

  /** Gives the child's id. */
  async startChild(
    caller: Caller,
    workflow: string,
    input: unknown,
    parent: ParentLink,
    { subjects }: Calling,
  ): Promise<string> {
    const name = this.catalog.toolName(workflow);
    await this.reach(name);
    if (!this.startsRun(name))
      throw new EngineError('unknown_tool', `There is no workflow named '${workflow}'.`);
    const request = { caller, name, arguments: asArguments(input), runId: parent.runId, parent };
    const end = await this.calls.call({ ...request, subjects, origin: 'run' });
    if (end.kind === 'failure') throw this.errorFor(end);
    return runIdOf(end);
  }

  /** The right to retry a parent gives no right to its child that the caller has lost. */
  async checkChildRetry(caller: Caller, childId: string): Promise<void> {
    const child = await this.engine.runs.get(childId, INPUT_ONLY).catch((error: unknown) => {
      logError(`Run ${childId} could not be read`, error);
      throw new EngineError('error', 'The child could not be read.', { postponed: true });
    });
    const tool = child?.error && this.catalog.get(child.workflow);
    // The call with which a gated tool executes is checked as it is made.
    if (!child || tool?.info.kind !== 'workflow') return;
    const objection = await this.dryRuns.objection('approved', caller, tool, child.input);
    if (objection && objection.outcome !== 'invalid') throw this.errorFor(objection);
  }

  /** A child's output, as its guardrails let it out. With `modelsInput`, a model has asked for it, and reads it. */
  async readChild(
    caller: Caller,
    workflow: string,
    output: unknown,
    runId: string,
    modelsInput?: object,
  ): Promise<unknown> {
    const name = this.catalog.toolName(workflow);
    await this.reach(name, 'the result of the call, which was made, cannot be read', {
      uncertain: true,
    });
    const tool = this.catalog.get(name);
    if (!tool)
      throw new EngineError('unknown_tool', `There is no workflow named '${workflow}' any more.`);
    const { value, notices } = output as DataResult;
    if (notices.length > 0) throw this.notWhole(name, notices.join(' '));
    const screened = tool.screensOutput
      ? value
      : await this.screen(value, { id: runId, tool, request: { caller } });
    if (!modelsInput) return screened;
    const result = { value: screened, notices } as DataResult;
    return this.fitter.fitOutput(caller, tool, { ...modelsInput }, result, { runId });
  }

  /** The same for the message of a child's failure. */
  async readChildError(
    caller: Caller,
    workflow: string,
    message: string,
    runId: string,
  ): Promise<string> {
    const tool = this.catalog.get(this.catalog.toolName(workflow));
    return tool
      ? this.screener.message(message, { id: runId, tool, request: { caller } })
      : message;
  }

  private screen(value: unknown, call: GuardedCall): Promise<unknown> {
    return this.screener.value(value, call).catch((error: unknown) => {
      throw error instanceof Refusal
        ? new EngineError(error.outcome, error.message, { uncertain: true })
        : error;
    });
  }

  /** Has a tool's source bring its tools, if it has not yet. */
  private async reach(
    name: string,
    consequence = 'nothing was sent',
    traits: EngineError['traits'] = { retryable: true },
  ): Promise<void> {
    const source = this.catalog.get(name) ? undefined : this.sources.awaited(name);
    await source?.ensure().catch(() => {
      const message = `The remote '${source.name}' cannot be reached, so ${consequence}. Try again later.`;
      throw new EngineError('error', message, traits);
    });
  }

  private async send(
    request: CallRequest,
    { idempotencyKey, signal, begin }: HostStepContext,
  ): Promise<CallEnd> {
    const end = await this.calls.call({ ...request, idempotencyKey, signal, begin });
    if (end.kind === 'failure') throw this.errorFor(end);
    return end;
  }

  /** A call's result for a checkpoint, with the notices of any markers in it. */
  private toKeep(name: string, end: CallEnd): DataResult {
    const notices = (end.kind === 'result' && end.isPartial && end.result.notices) || [];
    if (lacksEnd(notices)) throw this.notWhole(name, notices.join(' '));
    const value = valueOf(end) as DataResult['value'];
    const bytes = this.settings.limits.checkpointBytes;
    if (value === undefined || !exceeds(value, { bytes, depth: Infinity }))
      return { value, notices };
    throw this.notWhole(
      name,
      `It has more than the ${bytes} bytes that a step may have (limits.checkpointBytes).`,
      ' Ask for less at a time, or raise the limit.',
    );
  }

  private notWhole(name: string, reason: string, adviceOnRepeat = ''): EngineError {
    const tool = this.catalog.get(name);
    const message = `The result of ${name} cannot be kept whole. ${reason}`;
    if (!tool || !isRepeatable(tool)) return resultLost(message);
    const acted = !tool.info.readOnly;
    const effect = acted
      ? 'The tool has acted, and is safe to repeat.'
      : 'The tool only reads, so nothing was changed.';
    return new EngineError('invalid_value', `${message}${adviceOnRepeat} ${effect}`, { acted });
  }

  private errorFor(failure: Failure): EngineError {
    const { outcome, message, status, transient, retryAfter, byGuard, acted, isFinal } = failure;
    const hint = byGuard ? this.hintOnGuard(status) : '';
    const code = failure.code === 'key_conflict' ? failure.code : outcome;
    return new EngineError(code, message + hint, {
      status,
      retryable: !isFinal && isServerFault(failure),
      postponed: transient ?? retryAfter !== undefined,
      delay: retryAfter,
      uncertain: acted ?? (outcome === 'timeout' || outcome === 'cancelled'),
    });
  }

  private hintOnGuard(status?: number): string {
    if (!this.settings.auth.restore) return RESTORE_HINT;
    return status === 401 ? HEADERS_HINT : '';
  }
}
