import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { Run, RunStep } from '../../extension/index.js';

/** An agent's run, whose output is text unless the agent has an `output`. */
export interface AgentRun<Output = string> extends Run {
  output?: Output;
}

/**
 * What `AgentsService.stream` emits. Each is a `MessageEvent` for Nest's `@Sse`. Tokens and calls
 * are not stored, so a run on another replica emits its steps and then the answer as one token.
 * With an output guardrail there are only `start`, one `token` and `end`.
 */
export type AgentEvent<Output = string> =
  | { type: 'start'; data: { runId: string } }
  | { type: 'token'; data: { turn: number; text: string } }
  /** The turn begins again, so the tokens that it has had are void. */
  | { type: 'restart'; data: { turn: number } }
  /** A call is about to be made. Its arguments are masked as in the audit log. */
  | { type: 'tool_call'; data: { step: string; tool: string; arguments: unknown } }
  | { type: 'step'; data: RunStep }
  /** The run has ended, or must wait. */
  | { type: 'end'; data: AgentRun<Output> };

/**
 * Carries what is not stored from a run that executes in this process to those who stream it.
 * An event's name is its run's id.
 */
@Injectable()
export class AgentEventBus extends EventEmitter<Record<string, [AgentEvent<never>]>> {
  isHeard(runId: string): boolean {
    return this.listenerCount(runId) > 0;
  }
}
