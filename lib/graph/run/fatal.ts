const fatal = new WeakSet<object>();

/** Marks a failure that no route may take. */
export function markFatal(error: unknown): unknown {
  fatal.add(error as object);
  return error;
}

/** Whether a failure has that mark. */
export function isFatal(error: unknown): boolean {
  return fatal.has(error as object);
}
