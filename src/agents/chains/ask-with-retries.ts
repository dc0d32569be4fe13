import { setTimeout as pause } from 'node:timers/promises';
import { EngineError, pauseAfter } from '../../../lib/engine/index.js';
import { MAX_TIMER_MS, parseDuration } from '../../../lib/values/duration.js';
import { askModel, type ModelReply, type Question } from '../model/ask-model.js';
import type { ModelSettings } from '../model/model-options.js';

type Request = Pick<Question, 'system' | 'messages' | 'onText'> & { signal?: AbortSignal };

/** Applies `retry` and `timeout` in this process, as the engine does for a step. */
export async function askWithRetries(model: ModelSettings, request: Request): Promise<ModelReply> {
  const { signal, onText } = request;
  // Text that has gone out cannot be taken back, so its attempt is the last.
  let hasSpoken = false;
  const speak = (text: string) => {
    hasSpoken = true;
    onText?.(text);
  };
  for (let attempt = 1; ; attempt++) {
    signal?.throwIfAborted();
    try {
      return await askOnce(model, { ...request, onText: onText && speak });
    } catch (error) {
      const { retryable, delay = 0 } = EngineError.is(error) ? error.traits : {};
      if (!retryable || hasSpoken || attempt >= model.retry.attempts) throw error;
      const duration = Math.min(Math.max(pauseAfter(attempt, model.retry), delay), MAX_TIMER_MS);
      await pause(duration, undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
  }
}

async function askOnce(model: ModelSettings, { signal, ...question }: Request) {
  const controller = new AbortController();
  const timeout = parseDuration(model.timeout);
  const message = `The model gave no full reply within ${timeout} ms.`;
  const expire = () =>
    controller.abort(new EngineError('model_error', message, { retryable: true }));
  const timer = setTimeout(expire, timeout);
  const abort = () => controller.abort(signal?.reason);
  signal?.addEventListener('abort', abort);
  try {
    return await askModel(model, { ...question, signal: controller.signal });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}
