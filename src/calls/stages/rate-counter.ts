import { isPromise } from 'node:util/types';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { parseDuration } from '../../../lib/values/duration.js';
import type { RateLimit, RateLimitStore } from '../../options/control-options.js';
import type { Settings } from '../../options/settings.js';
import { storedCounter } from './stored-counter.js';

type Counter = ReturnType<RateLimitStore>;

/** Counts against one limit, in `rateLimit.store` or else in this process. */
export class RateCounter {
  private counter?: Counter | Promise<Counter>;

  /** `name` tells its keys from other counters' in a shared store. */
  constructor(
    private readonly settings: Settings,
    private readonly name: string,
    private readonly limit: RateLimit,
  ) {}

  /** Counts one use. If it is one too many, gives the milliseconds until the next is allowed. */
  async consume(key: string): Promise<number | undefined> {
    try {
      const counter = (this.counter ??= this.open());
      await (isPromise(counter) ? await counter : counter).consume(key);
      return undefined;
    } catch (refusal) {
      // A limiter rejects with its count when the limit is reached, and with an error when it fails.
      const wait = (refusal as { msBeforeNext?: unknown } | undefined)?.msBeforeNext;
      if (typeof wait !== 'number') throw refusal;
      return wait;
    }
  }

  private open(): Counter | Promise<Counter> {
    const { name: server, rateLimit } = this.settings;
    const { calls, per } = this.limit;
    const keyPrefix = `mcp:${server}:${this.name}`;
    const options = { points: calls, duration: parseDuration(per) / 1000, keyPrefix };
    if (!rateLimit || !rateLimit.store) return new RateLimiterMemory(options);
    return storedCounter(rateLimit.store, options).catch((error: unknown) => {
      this.counter = undefined;
      throw error;
    });
  }
}
