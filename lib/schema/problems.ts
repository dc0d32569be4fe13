import type { Problem } from './types.js';

/** The keys and indexes that lead to a value. */
export type Path = readonly (string | number)[];

/** The most problems that one check reports. */
export const MAX_PROBLEMS = 20;

/** Shortens text that a caller or a schema controls. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** Writes a path as `items[2].sku`. */
export function formatPath(path: Path): string {
  const parts = path.map((key, index) =>
    typeof key === 'number' ? `[${key}]` : `${index ? '.' : ''}${clip(key, 64)}`,
  );
  return clip(parts.join(''), 200);
}

/** Makes a problem whose sentence is the path followed by `predicate`. */
export function problemAt(path: Path, predicate: string): Problem {
  const text = formatPath(path);
  return { path: text, message: sentence(`${text || 'The value'} ${predicate}`) };
}

/** Makes a problem from a validator's own message, which may or may not name the field. */
export function problemSaying(path: Path, message: string): Problem {
  const text = formatPath(path);
  return { path: text, message: sentence(text ? `${text}: ${message}` : message) };
}

/** Lists a schema's own values or keys, never a caller's. */
export function listOf(values: readonly unknown[]): string {
  const shown = values.slice(0, 30).map((value) => clip(JSON.stringify(value) ?? '', 64));
  const rest = values.length - shown.length;
  return shown.join(', ') + (rest ? ` and ${rest} more` : '');
}

function sentence(text: string): string {
  return /[.!?]$/.test(text) ? clip(text, 1000) : clip(`${text}.`, 1000);
}
