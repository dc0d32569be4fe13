const UNAVAILABLE = 'MCP_STORAGE_UNAVAILABLE';

/** An error for a statement that was never sent, because no connection could be had. */
export function unavailable(message: string, cause?: unknown): Error {
  return Object.assign(new Error(message, { cause }), { code: UNAVAILABLE });
}

/** Whether the database is out of reach, so that the statement itself is not to blame. */
export function isUnavailable(error: unknown): boolean {
  return errorCode(error) === UNAVAILABLE;
}

/** The driver's code for an error, which TypeORM copies onto its own. */
export function errorCode(error: unknown): unknown {
  return (error as { code?: unknown } | null | undefined)?.code;
}

/** The message of anything thrown. Node's error for a refused connection may have only a code. */
export function errorMessage(error: unknown): string {
  const message = (error as { message?: string } | null | undefined)?.message;
  return message || String(errorCode(error) ?? error);
}
