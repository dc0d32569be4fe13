const MARKER = Symbol.for('nest-durable-mcp.EngineError');

/** What the engine can refuse or fail with. */
export type EngineErrorCode =
  | 'duplicate_step'
  | 'idempotency_conflict'
  | 'invalid_step'
  | 'invalid_value'
  | 'invalid_workflow'
  | 'run_ended'
  | 'unknown_run'
  | 'unknown_workflow';

/** An error of the engine's own. Its message is fit to show to the caller. */
export class EngineError extends Error {
  override readonly name = 'EngineError';

  constructor(
    readonly code: EngineErrorCode,
    message: string,
  ) {
    super(message);
    Object.defineProperty(this, MARKER, { value: true });
  }

  /** Like `instanceof`, but true across the ESM and CommonJS builds. */
  static is(error: unknown): error is EngineError {
    return typeof error === 'object' && error !== null && MARKER in error;
  }
}
