import type { HostStepContext } from '../run-context.js';

/** What an attempt gives its function on demand. */
export interface LazyFields {
  idempotencyKey(): string;
  signal(): AbortSignal;
}

/**
 * What a step's function is given. Many steps use neither the key nor the signal, and both cost more
 * than the rest of a step. Their getters are own properties, so that a spread copy has them, and are
 * shared, since V8 keeps all that a literal's getters refer to until its next full collection.
 */
export class AttemptContext implements HostStepContext {
  declare readonly idempotencyKey: string;
  declare readonly signal: AbortSignal;
  readonly #source: LazyFields;

  static readonly #KEY = {
    enumerable: true,
    configurable: true,
    get(this: AttemptContext) {
      return this.#source.idempotencyKey();
    },
  };

  static readonly #SIGNAL = {
    enumerable: true,
    configurable: true,
    get(this: AttemptContext) {
      return this.#source.signal();
    },
  };

  constructor(
    source: LazyFields,
    readonly attempt: number,
    readonly begin: HostStepContext['begin'],
    readonly use: HostStepContext['use'],
  ) {
    this.#source = source;
    Object.defineProperty(this, 'idempotencyKey', AttemptContext.#KEY);
    Object.defineProperty(this, 'signal', AttemptContext.#SIGNAL);
  }
}
