import { createHash } from 'node:crypto';
import { types } from 'node:util';

/** The SHA-256, in hex, of a value's JSON with sorted keys. The value must have no cycle. */
export function digest(value: unknown): string {
  return createHash('sha256')
    .update(canonical(value) ?? 'null')
    .digest('hex');
}

function canonical(given: unknown): string | undefined {
  const toJSON = (given as { toJSON?: unknown } | null | undefined)?.toJSON;
  const value: unknown = typeof toJSON === 'function' ? toJSON.call(given) : given;
  if (typeof value === 'bigint') return value.toString();
  if (typeof value !== 'object' || !value) return JSON.stringify(value);
  if (Array.isArray(value) || types.isSet(value) || types.isMap(value)) {
    return `[${[...(value as Iterable<unknown>)].map((item) => canonical(item) ?? 'null').join()}]`;
  }
  const fields = Object.keys(value)
    .sort()
    .flatMap((key) => {
      const text = canonical((value as Record<string, unknown>)[key]);
      return text === undefined ? [] : `${JSON.stringify(key)}:${text}`;
    });
  return `{${fields.join()}}`;
}
