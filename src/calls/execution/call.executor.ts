import { Injectable } from '@nestjs/common';
import { withoutSecrets } from '../../auth/restored.js';
import { isPrepared, isRepeatable, startsRun } from '../../catalog/catalog-tool.js';
import type { CallEnd, ResultEnd, StartedRun } from '../call-end.js';
import type { CheckedCall } from '../call.js';
import { endOf, inStage, questionsOf, StageError } from '../failure.js';
import { CHANGED_AFTER_APPROVAL } from '../invocation/pinned-arguments.js';
import { Pipeline } from '../pipeline.js';
import { Refusal } from '../refusal.js';
import { OutputScreener } from '../results/output.screener.js';
import { ReplyFitter } from '../results/reply.fitter.js';
import { type CallResult, withNotices } from '../results/reply.js';
import { ResultSerializer } from '../results/result.serializer.js';
import { startedRunIn } from '../results/started-run.js';
import { noteResultSubjects } from '../subjects.js';
import { ToolContextFactory } from '../tool-context.factory.js';
import { Deduplicator } from './deduplicator.js';
import { RunStarter } from './run-starter.js';

/** Does the work of a call that has passed its checks: calls the method, or starts a run. */
@Injectable()
export class CallExecutor {
  constructor(
    private readonly runs: RunStarter,
    private readonly pipeline: Pipeline,
    private readonly contexts: ToolContextFactory,
    private readonly deduplicator: Deduplicator,
    private readonly serializer: ResultSerializer,
    private readonly screener: OutputScreener,
    private readonly fitter: ReplyFitter,
  ) {}

  async execute(call: CheckedCall): Promise<CallEnd> {
    const { tool, idempotencyKey } = call;
    call.deadline.check();
    if (startsRun(tool) && this.pipeline.takes(call.request, 'startRun'))
      return this.deliver(call, await this.startRun(call));
    const isKeyed = tool.options.deduplicate && idempotencyKey !== undefined;
    const isOnce = isKeyed && this.pipeline.takes(call.request, 'deduplicate');
    const end = isOnce
      ? await this.callOnce(call)
      : noteResultSubjects(call, await this.callMethod(call));
    return await this.deliver(call, end);
  }

  /** How a call ends whose time is up. */
  async timedOut(call: CheckedCall, refusal: Refusal): Promise<CallEnd> {
    return this.deliver(call, await this.withFallback(call, refusal, await endOf(call, refusal)));
  }

  private async callOnce(call: CheckedCall): Promise<CallEnd> {
    const work = async () => noteResultSubjects(call, await this.callMethod(call));
    const end = await this.deduplicator.once(call, work);
    // A repeat is given the first call's result.
    return call.invocation.isInvoked ? end : noteResultSubjects(call, end);
  }

  private async startRun(call: CheckedCall): Promise<StartedRun> {
    const { tool, invocation, request } = call;
    const admitting = tool.admit?.(invocation.sent() as never, request.caller);
    if (admitting) await inStage('validate', invocation, admitting);
    call.deadline.check();
    return {
      kind: 'run',
      outcome: 'pending',
      runId: await this.runs.start(call, this.showsRun(call)),
    };
  }

  private async callMethod(call: CheckedCall): Promise<CallEnd> {
    const { tool, invocation, request } = call;
    let refused: StageError | undefined;
    // The app's interceptors are to see the error as it was thrown.
    const recheck = async () => {
      if (request.pins) throw new Refusal('denied', CHANGED_AFTER_APPROVAL);
      await this.pipeline.checkValues(call).catch((error: StageError) => {
        refused = error;
        throw error.cause;
      });
    };
    try {
      const downloads = this.serializer.downloadsOf(
        tool,
        this.pipeline.takes(request, 'fitReply'),
        () => call.deadline.signal,
      );
      const { returned, interceptors } = await invocation.intercept(
        this.workOf(call),
        recheck,
        downloads,
      );
      const questions = call.questions.areOpen && (await questionsOf(call));
      if (questions) return questions;
      const showsRun = !tool.info.outputSchema && this.pipeline.takes(request, 'showRun');
      const runId = showsRun && startedRunIn(returned, request.caller.principal);
      if (runId) return { kind: 'run', outcome: 'pending', runId };
      const result = this.serializer.toResult(tool, returned, interceptors);
      return {
        kind: 'result',
        outcome: 'ok',
        result: withoutSecrets(result, request.caller.request),
      };
    } catch (error) {
      // A file is judged on its way to the method, by its interceptor and its pipes.
      const stage = tool.uploads && !invocation.isInvoked ? 'validate' : 'method';
      const staged =
        error instanceof StageError
          ? error
          : new StageError(refused?.stage ?? stage, invocation, error);
      const end = await endOf(call, staged);
      return call.deadline.reason ? end : this.withFallback(call, error, end);
    }
  }

  private workOf(call: CheckedCall): () => Promise<unknown> {
    const { tool, invocation, request } = call;
    const invoke = () => {
      call.deadline.check();
      if (tool.takesInternals) return invocation.invoke(call);
      const wantsContext = tool.parameters.some(({ kind }) => kind === 'context');
      return invocation.invoke(wantsContext ? this.contexts.of(call) : undefined);
    };
    if (isRepeatable(tool) || !(request.begin ?? tool.options.deduplicate)) return invoke;
    // An interceptor that retries must not repeat what is promised to happen at most once.
    const begin = async () => request.begin?.();
    let first: Promise<unknown> | undefined;
    return () => (first ??= begin().then(invoke));
  }

  private async withFallback(call: CheckedCall, error: unknown, end: CallEnd): Promise<CallEnd> {
    const { tool, invocation } = call;
    const { onError } = tool.options;
    if (!onError || !invocation.isInvoked || end.kind !== 'failure' || end.outcome === 'denied')
      return end;
    const downloads = this.serializer.downloadsOf(
      tool,
      this.pipeline.takes(call.request, 'fitReply'),
    );
    try {
      const fallback = await onError(error, this.contexts.of(call));
      const given = this.serializer.toResult(tool, await downloads.read(fallback), []);
      const result = withoutSecrets(given, call.request.caller.request);
      return { kind: 'result', outcome: end.outcome, error: end.error, result };
    } catch (thrown) {
      return thrown === error ? end : endOf(call, new StageError('method', invocation, thrown));
    }
  }

  /** Makes what came of the work fit for the caller. */
  private deliver(call: CheckedCall, end: CallEnd): CallEnd | Promise<CallEnd> {
    if (end.kind === 'result') return this.screen(call, end);
    if (end.kind === 'run') {
      call.audit.note({ runId: end.runId });
      return this.showsRun(call) ? this.show(call, end.runId) : end;
    }
    if (end.kind === 'question' || end.status === undefined) return end;
    // An app's own message can quote the very data that a guardrail keeps out of results.
    const screening = this.screener.message(end.message, call);
    return screening.then((message) => ({ ...end, message, error: message }));
  }

  private showsRun({ request }: CheckedCall): boolean {
    return this.pipeline.takes(request, 'showRun') && !request.channel?.takesTasks;
  }

  private async show(call: CheckedCall, runId: string): Promise<StartedRun> {
    const end = await this.runs.show(call, runId);
    return { ...end, shown: end.shown && (await this.fitter.fitRun(call, end.shown)) };
  }

  private async screen(call: CheckedCall, end: ResultEnd): Promise<CallEnd> {
    const { info } = call.tool;
    // A run's output is screened each time it is read, and a stored result before it is stored.
    const isScreened =
      this.screener.hasAny(call.tool) &&
      !isPrepared(call.tool) &&
      this.pipeline.takes(call.request, 'outputGuardrails');
    try {
      const screen = isScreened
        ? (each: CallResult) => this.screener.result(each, call)
        : undefined;
      const result = await this.fitter.fit(call, end.result, screen);
      const isPartial = Boolean(result.notices?.length);
      return {
        kind: 'result',
        outcome: end.outcome,
        error: end.error,
        result: withNotices(result, call.remarks),
        isPartial,
        schema: info.outputSchema,
      };
    } catch (error) {
      if (!(error instanceof Refusal) || info.readOnly) return endOf(call, error);
      const message = `The work was done, so do not repeat it, but its result is withheld: ${error.message}`;
      return endOf(call, new Refusal('blocked', message, { acted: true }));
    }
  }
}
