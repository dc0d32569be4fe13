/** What JSON can hold. */
export type JsonValue = string | number | boolean | null | JsonValue[] | JsonObject;

/** A JSON object. */
export interface JsonObject {
  [key: string]: JsonValue;
}

/** An object whose properties are not known. */
export type Fields = Record<string, unknown>;

/** Sets an own property, also one named `__proto__`, which assignment would take as a prototype. */
export function setOwn<T>(target: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') target[key] = value;
  else Object.defineProperty(target, key, { ...ORDINARY, value });
}

const ORDINARY = { enumerable: true, writable: true, configurable: true };

/** What `structuredClone` gives for a value with no cycle, at a fraction of its cost for JSON. */
export function copy(value: unknown): unknown {
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
    return value;
  if (Array.isArray(value)) return value.map(copy);
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return structuredClone(value);
  const copied: Record<string, unknown> = {};
  for (const key of Object.keys(value)) setOwn(copied, key, copy(Reflect.get(value, key)));
  return copied;
}

/** The value of JSON text, or nothing if it is not JSON. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The size of a value's JSON text in UTF-8. */
export function jsonBytes(value: JsonValue): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** A place in a value, for a message: `$.items[2].sku`. Long paths lose their middle. */
export function formatPath(path: readonly (string | number)[]): string {
  const parts = path.map((part) =>
    typeof part === 'number' ? `[${part}]` : `.${part.slice(0, 60)}`,
  );
  if (parts.length > 12) parts.splice(8, parts.length - 12, '…');
  return `$${parts.join('')}`;
}
