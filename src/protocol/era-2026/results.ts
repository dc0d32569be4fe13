import type { Result } from '@modelcontextprotocol/server';
import type { MethodResponse } from '../methods/method.js';
import { errorFor } from './errors.js';

// What these give depends on who asks, and on rights that can change at any time.
const CACHEABLE = /\/list$|^resources\/read$/;
const PRIVATE = { cacheScope: 'private', ttlMs: 0 };

/** The result of a method in this era's form. Throws a fault. */
export function resultOf(method: string, outcome: MethodResponse): Result {
  if ('fault' in outcome) throw errorFor(outcome.fault);
  if ('inputRequired' in outcome) {
    const { requests, state } = outcome.inputRequired;
    return { resultType: 'input_required', inputRequests: requests, requestState: state };
  }
  return CACHEABLE.test(method) ? Object.assign({}, outcome.result, PRIVATE) : outcome.result;
}
