import type { Duration } from '../../../../lib/values/duration.js';
import { is, type RetryOptions, timeoutRule } from '../../../extension/index.js';

/** A model of any provider for AI SDK 6 or 7, or an id for that SDK's default provider. */
export type Model = string | { readonly modelId: string; doGenerate(options: never): unknown };

/** Which model is called, and how. An agent's or a chain's replace the module's, one by one. */
export interface ModelOptions {
  model?: Model;
  temperature?: number;
  maxOutputTokens?: number;
  /** Passed to the AI SDK as they are. */
  providerOptions?: Record<string, Record<string, unknown>>;
  /**
   * For 408, 409, 429, 5xx, timeouts, lost connections and unfinished replies. The provider's
   * `retry-after-ms` or `Retry-After` is followed for up to 5 minutes. Default `{ attempts: 5 }`.
   */
  retry?: RetryOptions;
  /**
   * How long one call to the model may take. Default `'5m'`. Node's `fetch` gives up after 5 silent
   * minutes, so for a longer timeout give the provider its own `fetch`.
   */
  timeout?: Duration;
}

/** The same, with the defaults filled in. */
export type ModelSettings = ModelOptions &
  Required<Pick<ModelOptions, 'model' | 'retry' | 'timeout'>>;

/** The rules for those options. */
export const MODEL_RULES = {
  model: is.must(
    "a model of the AI SDK, such as openai('…')",
    (value) => is.isText(value) || (is.isRecord(value) && typeof value.doGenerate === 'function'),
  ),
  temperature: is.must('a number from 0 up', (v) => Number.isFinite(v) && Number(v) >= 0),
  maxOutputTokens: is.count,
  providerOptions: is.must('an object', is.isRecord),
  retry: is.shape(
    {
      attempts: is.count,
      delay: is.duration(),
      factor: is.must('a number from 1 up', (v) => Number.isFinite(v) && Number(v) >= 1),
      maxDelay: is.duration(),
    },
    ['attempts'],
  ),
  timeout: timeoutRule,
};

/** What to say when `modelSettings` gives nothing. */
export const NO_MODEL = 'it has no model. Give it one, or set McpAgentsModule.forRoot({ model }).';

/** Nothing if neither names a model. */
export function modelSettings(own: ModelOptions, module: ModelOptions): ModelSettings | undefined {
  const model = own.model ?? module.model;
  if (!model) return undefined;
  return {
    model,
    temperature: own.temperature ?? module.temperature,
    maxOutputTokens: own.maxOutputTokens ?? module.maxOutputTokens,
    providerOptions: own.providerOptions ?? module.providerOptions,
    retry: own.retry ?? module.retry ?? { attempts: 5 },
    timeout: own.timeout ?? module.timeout ?? '5m',
  };
}
