import { setOwn } from '../values/json.js';

/** Whether a value is an object that is not an array. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An object, or an empty one in place of anything else. */
export function recordOr(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** Whether a value is text with something in it. */
export function isText(value: unknown): value is string {
  return typeof value === 'string' && value.trim() !== '';
}

/** Whether a value is an object literal, from this realm or another. */
export function isPlain(value: unknown): value is Record<string, unknown> {
  if (!isRecord(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A value's type, as JSON Schema names it. */
export function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

/** Whether JSON carries a value without loss. */
export function isJson(value: unknown, depth = 0): boolean {
  if (Array.isArray(value) || isPlain(value)) {
    return depth < 16 && Object.values(value).every((item) => isJson(item, depth + 1));
  }
  if (typeof value === 'number') return Number.isFinite(value);
  return value === null || typeof value === 'string' || typeof value === 'boolean';
}

/** Compares two JSON values, whatever the order of their keys. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => sameJson(item, b[index]));
  }
  if (!isRecord(a) || !isRecord(b)) return false;
  const keys = Object.keys(a);
  if (keys.length !== Object.keys(b).length) return false;
  return keys.every((key) => Object.hasOwn(b, key) && sameJson(a[key], b[key]));
}

/** Drops the values that equal an earlier one. */
export function distinct<T>(values: readonly T[]): T[] {
  return values.filter((a, index) => values.findIndex((b) => sameJson(a, b)) === index);
}

/** Reads an own property, so that `constructor` or `toString` is never found by accident. */
export function own<T>(
  record: Readonly<Record<string, T>> | undefined,
  key: string,
): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Gives a record with the same keys and new values. */
export function mapValues<T, U>(
  record: Readonly<Record<string, T>>,
  map: (value: T, key: string) => U,
): Record<string, U> {
  const mapped: Record<string, U> = {};
  for (const key of Object.keys(record)) setOwn(mapped, key, map(record[key]!, key));
  return mapped;
}

/** Gives a copy without the keys whose value is `undefined`. It keeps symbols, with which schemas are marked. */
export function defined<T extends object>(fields: T): Partial<T> {
  const copy: Partial<T> = { ...fields };
  for (const key in copy) if (copy[key] === undefined) delete copy[key];
  return copy;
}

/** Copies arrays and object literals at any depth. An instance of a class is kept as it is. */
export function copyPlain(value: unknown): unknown {
  // Under jest, `map` would keep a list in another realm, where `instanceof Array` misses it.
  if (Array.isArray(value)) return Array.from(value, copyPlain);
  return isPlain(value) ? mapValues(value, copyPlain) : value;
}
