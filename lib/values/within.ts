import { MAX_TIMER_MS } from './duration.js';

/**
 * What `work` gives, or nothing after `timeout` milliseconds. With `late`, that is thrown instead.
 * The work itself is not stopped.
 */
export function within<T>(timeout: number, work: T | Promise<T>): Promise<T | undefined>;
export function within<T>(timeout: number, work: Promise<T>, late: Error): Promise<T>;
export function within<T>(timeout: number, work: T | Promise<T>, late?: Error) {
  return new Promise<T | undefined>((resolve, reject) => {
    const expire = () => (late ? reject(late) : resolve(undefined));
    const timer = setTimeout(expire, Math.min(Math.max(timeout, 0), MAX_TIMER_MS));
    const stop = () => clearTimeout(timer);
    const promise = Promise.resolve(work);
    promise.then(stop, stop);
    promise.then(resolve, reject);
  });
}
