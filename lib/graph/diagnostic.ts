/** One fault in a declarative workflow. */
export interface Diagnostic {
  code: string;
  /** A JSON Pointer into the definition. */
  path: string;
  message: string;
  /** What to change. */
  fix: string;
  /** In a file. */
  line?: number;
}

/** The JSON Pointer of a place in a definition. */
export function pointerTo(place: readonly (string | number)[]): string {
  return place.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
