import type { Type } from '@nestjs/common';
import type { Duration } from '../../lib/values/duration.js';
import type { Principal } from '../../lib/values/principal.js';
import type { ToolInfo } from './tool-info.js';

/** The call whose arguments or result a guardrail is shown. */
export interface GuardrailCall {
  readonly tool: ToolInfo;
  readonly principal: Principal;
  readonly callId: string;
  readonly direction: 'input' | 'output';
}

/**
 * Checks what goes into a tool or comes out of it.
 *
 * @example
 * ```ts
 * const noDrafts: Guardrail = {
 *   check(value) {
 *     if (JSON.stringify(value).includes('DRAFT')) throw new GuardrailError('Drafts stay private.');
 *   },
 * };
 * ```
 */
export interface Guardrail {
  /**
   * Gives nothing to pass `value`, gives another to replace it, or throws `GuardrailError`.
   *
   * An output guardrail gets each text of a run on its own, and the run's step names together as
   * `{ names }`. A log message that it blocks is not sent.
   */
  check(value: unknown, call: GuardrailCall): unknown;
}

/** The `guardrails` option: objects, or classes that are resolved from the app's modules. */
export interface GuardrailsOptions {
  input?: (Guardrail | Type<Guardrail>)[];
  output?: (Guardrail | Type<Guardrail>)[];
}

/** How many calls one principal may make. */
export interface RateLimit {
  calls: number;
  per: Duration;
}

/**
 * Makes a counter that replicas share, from any limiter of `rate-limiter-flexible`. One that
 * creates a table takes `ready` as its second argument, and reports a failure through it. Calls wait
 * up to 10 seconds for the table. After a failure, the cause is logged and the next call tries again.
 *
 * @example
 * ```ts
 * store: (options) => new RateLimiterRedis({ storeClient: redis, ...options })
 * ```
 */
export type RateLimitStore = (
  options: { points: number; duration: number; keyPrefix: string },
  ready?: (error?: Error) => void,
) => {
  consume(key: string): Promise<unknown>;
};

/** The module's `rateLimit` option. Its store also counts for the limits of single tools. */
export interface RateLimitOptions extends Partial<RateLimit> {
  store?: RateLimitStore;
}
