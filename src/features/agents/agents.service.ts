import { BadRequestException, Injectable, type Type } from '@nestjs/common';
import { Observable } from 'rxjs';
import { type Duration, parseDuration } from '../../../lib/values/duration.js';
import { newId } from '../../../lib/values/id.js';
import {
  onStepChange,
  requirePrincipal,
  RunFacade,
  type StartOptions,
} from '../../extension/index.js';
import { type AgentEvent, AgentEventBus, type AgentRun } from './agent-event.bus.js';
import { AgentRunFollower } from './agent-run.follower.js';
import { type AgentDefinition, AgentRegistry } from './agent.registry.js';
import type { AgentInput } from './loop/agent-pass.js';
import { AnswerScreener } from './loop/answer.screener.js';
import { RunStream } from './run-stream.js';

/** Both would have the caller wait for a run that cannot begin yet. */
const WORKFLOW_OPTIONS = ['manager', 'delay'] satisfies (keyof StartOptions)[];

/** The options of `AgentsService.invoke` and `stream`. */
export interface InvokeOptions extends Pick<StartOptions, 'principal' | 'idempotencyKey'> {
  /** After this long the run is given as it stands. It goes on all the same. */
  timeout?: Duration;
}

/**
 * Puts agents to work from the app's own code. `WorkflowsService` reads, cancels and retries their runs.
 *
 * @example
 * ```ts
 * const { output } = await this.agents.invoke(SupportAgent, 'Where is order 7?', { principal });
 * ```
 */
@Injectable()
export class AgentsService {
  /** @internal */
  constructor(
    private readonly agents: AgentRegistry,
    private readonly follower: AgentRunFollower,
    private readonly events: AgentEventBus,
    private readonly screen: AnswerScreener,
    private readonly runs: RunFacade,
  ) {}

  /**
   * Gives the run once it has ended or must wait, as for an approval. A refusal to start is an HTTP
   * exception, and a run that has failed is an `AgentError`.
   */
  async invoke<Output = string>(
    agent: string | Type,
    input: string | AgentInput,
    options: InvokeOptions,
  ): Promise<AgentRun<Output>> {
    const timeout = timeoutOf(options);
    const runId = await this.start(this.agents.require(agent), input, options);
    return this.follower.follow(runId, { timeout });
  }

  /** The same as events, for `@Sse`. Each subscription starts a run, which outlives it. */
  stream<Output = string>(
    agent: string | Type,
    input: string | AgentInput,
    options: InvokeOptions,
  ): Observable<AgentEvent<Output>> {
    return new Observable((subscriber) => {
      const controller = new AbortController();
      const emit = (event: AgentEvent<Output>) => subscriber.next(event);
      this.relay(this.agents.require(agent), input, options, emit, controller.signal).then(
        () => subscriber.complete(),
        (error: unknown) => subscriber.error(error),
      );
      return () => controller.abort();
    });
  }

  private async relay<Output>(
    agent: AgentDefinition,
    input: string | AgentInput,
    options: InvokeOptions,
    emit: (event: AgentEvent<Output>) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const timeout = timeoutOf(options);
    const isLive = !this.screen.isNeeded(agent);
    const stream = new RunStream(emit);
    const newRunId = newId();
    const listener = (event: AgentEvent<never>) => stream.add(event);
    // The run may begin before its start is reported.
    if (isLive) this.events.on(newRunId, listener);
    try {
      const runId = await this.start(agent, input, options, newRunId);
      stream.start(runId);
      const onSnapshot = isLive
        ? onStepChange((data) => stream.add({ type: 'step', data }))
        : undefined;
      const run = await this.follower.follow<Output>(runId, { timeout, signal, onSnapshot });
      stream.end(run, !agent.options.output);
    } finally {
      this.events.off(newRunId, listener);
    }
  }

  private async start(
    { workflow }: AgentDefinition,
    input: string | AgentInput,
    options: InvokeOptions,
    newRunId?: string,
  ): Promise<string> {
    const principal = requirePrincipal(options?.principal);
    refuseWorkflowOptions(options);
    return this.runs.start(principal, {
      name: workflow,
      input: typeof input === 'string' ? { message: input } : input,
      idempotencyKey: options.idempotencyKey,
      newRunId,
    });
  }
}

function refuseWorkflowOptions(options: Partial<StartOptions>): void {
  const given = WORKFLOW_OPTIONS.find((name) => options[name] !== undefined);
  if (given)
    throw new BadRequestException(
      `AgentsService takes no ${given}, since it starts an agent at once and outside any transaction. Pass ${given} to WorkflowsService.start, for a workflow that calls the agent.`,
    );
}

function timeoutOf(options?: InvokeOptions): number | undefined {
  return options?.timeout === undefined ? undefined : parseDuration(options.timeout, 'timeout');
}
