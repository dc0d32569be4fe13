import type { EntityManager } from 'typeorm';
import type { Principal } from '../../lib/values/principal.js';
import type { HttpRequest } from '../options/auth-options.js';

/** What `@McpContext()` gives a tool. */
export interface ToolContext {
  readonly principal: Principal;
  /** The id of this call's audit row. */
  readonly callId: string;
  /** A key to hand to services that can ignore a repeat. */
  readonly idempotencyKey: string;
  /** Aborted when the call times out. */
  readonly signal: AbortSignal;
  /** The request as this call's guards saw it. */
  readonly request: HttpRequest;
  /** Tells a client that asked for it how far the work is. */
  progress(progress: number, total?: number, message?: string): void;
  /** Runs `work` in a read-only transaction on the tool's `connection`. */
  db<T>(work: (manager: EntityManager) => Promise<T>): Promise<T>;
}
