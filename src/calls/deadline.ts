import { MAX_TIMER_MS } from '../../lib/values/duration.js';
import type { Call } from './call.js';
import { failure } from './failure.js';
import { Refusal } from './refusal.js';
import type { Ending } from './run-launcher.js';

/** The call's own ending, or a timeout that also aborts its signal. */
export function inTime(call: Call, timeout: number, attempt: Promise<Ending>): Promise<Ending> {
  return new Promise((resolve) => {
    const expire = () => {
      const caution = call.started
        ? ' It may still take effect, so check before you repeat it.'
        : '';
      const refusal = new Refusal(
        'timeout',
        `${call.request.name} did not finish within ${timeout} ms.${caution}`,
      );
      resolve(failure(call, refusal));
      call.abortController.abort(refusal);
    };
    const timer = setTimeout(expire, Math.min(timeout, MAX_TIMER_MS));
    void attempt.then((ending) => {
      clearTimeout(timer);
      resolve(ending);
    });
  });
}
