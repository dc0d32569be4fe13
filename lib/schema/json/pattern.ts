/** Compiles a schema's pattern: as Unicode where it can be, since many are written without. */
export function toRegExp(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'u');
  } catch {
    return new RegExp(pattern);
  }
}

/** Whether `pattern` is a regular expression under `flags`. */
export function compiles(pattern: string, flags = ''): boolean {
  try {
    return Boolean(new RegExp(pattern, flags));
  } catch {
    return false;
  }
}
