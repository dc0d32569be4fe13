import type { AbstractHttpAdapter } from '@nestjs/core';
import { memoize } from '../../../lib/schema/memoize.js';

// Nest's function has no name, and nothing else refers to it.
const isAdaptersOwn = memoize((handle: object) =>
  /^\(req, res, next\) => \{\s*if \(this\.onResponseHook\)/.test(
    Function.prototype.toString.call(handle),
  ),
);

/**
 * Whether middleware is what Nest's Express adapter mounts for `setOnRequestHook` and
 * `setOnResponseHook`, while neither is set. It then only calls `next`.
 */
export function isIdleHook(adapter: AbstractHttpAdapter, handle: object): boolean {
  return (
    isAdaptersOwn(handle) &&
    !Reflect.get(adapter, 'onRequestHook') &&
    !Reflect.get(adapter, 'onResponseHook')
  );
}
