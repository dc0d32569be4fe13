const MARKER = Symbol.for('nest-durable-mcp:query-error');

/** A statement was refused or failed, for a reason that its author may be told. */
export class QueryError extends Error {
  override readonly name = 'QueryError';

  constructor(
    message: string,
    readonly kind: 'refused' | 'failed' | 'unreadable' | 'timeout' = 'refused',
  ) {
    super(message);
    Object.defineProperty(this, MARKER, { value: true });
  }

  static is(error: unknown): error is QueryError {
    return typeof error === 'object' && error !== null && MARKER in error;
  }
}

/** The error for a statement that took more than `timeout` milliseconds. */
export function tooSlow(timeout: number): QueryError {
  return new QueryError(`The query took longer than ${timeout} ms. Make it narrower.`, 'timeout');
}

/** The error for rows that would take too much memory. */
export function tooLarge(): QueryError {
  return new QueryError('The rows are too large. Select fewer columns, or shorten long values.');
}
