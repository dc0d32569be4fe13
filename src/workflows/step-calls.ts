import { Inject, Injectable } from '@nestjs/common';
import { EngineError, type HostStepContext, type ParentLink } from '../../lib/engine/index.js';
import type { Caller } from '../auth/caller.js';
import { Pipeline } from '../calls/pipeline.js';
import { textOf } from '../calls/reply.js';
import type { Ending } from '../calls/run-launcher.js';
import { Catalog } from '../catalog/catalog.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { asArguments } from './as-arguments.js';
import { Runs } from './runs.js';

const RESTORE_HINT = ' A run has no credential of its own: if a guard needs one, set auth.restore.';

/** Takes what a run's steps ask of other tools through the pipeline. */
@Injectable()
export class StepCalls {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly pipeline: Pipeline,
    private readonly catalog: Catalog,
    private readonly runs: Runs,
  ) {}

  isWorkflow(name: string): boolean {
    return this.catalog.get(name)?.info.kind === 'workflow';
  }

  /** Gives the tool's result. */
  async call(
    caller: Caller,
    name: string,
    args: unknown,
    runId: string,
    step: HostStepContext,
  ): Promise<unknown> {
    const { idempotencyKey, signal, begin } = step;
    const ending = await this.pipeline.call({
      from: 'run',
      caller,
      name,
      arguments: asArguments(args),
      runId,
      idempotencyKey,
      signal,
      begin,
    });
    if (ending.outcome !== 'ok') throw this.errorFor(ending);
    return ending.value;
  }

  /** Gives the child's id. */
  async startChild(
    caller: Caller,
    workflow: string,
    input: unknown,
    parent: ParentLink,
  ): Promise<string> {
    const name = this.runs.toolName(workflow);
    if (!this.isWorkflow(name))
      throw new EngineError('unknown_tool', `There is no workflow named '${workflow}'.`);
    const ending = await this.pipeline.call({
      from: 'run',
      caller,
      name,
      arguments: asArguments(input),
      runId: parent.runId,
      parent,
    });
    if (ending.outcome !== 'pending') throw this.errorFor(ending);
    return ending.value as string;
  }

  private errorFor({ outcome, reply, status, transient, byGuard }: Ending): EngineError {
    const hint = byGuard && !this.settings.auth.restore ? RESTORE_HINT : '';
    const retryable =
      outcome === 'timeout' ||
      outcome === 'rate_limited' ||
      (outcome === 'error' && status === undefined);
    return new EngineError(outcome, textOf(reply) + hint, {
      retryable,
      status,
      postponed: transient,
      uncertain: outcome === 'timeout' || outcome === 'cancelled',
    });
  }
}
