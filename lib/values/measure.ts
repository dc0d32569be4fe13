import { jsonBytes } from './json.js';

// Printable ASCII, less the quote and the backslash, which JSON escapes.
const ONE_BYTE_EACH = /^[ !#-[\]-~]*$/;

/** How many values an object or a list counts as, since it takes that much more memory. */
export const CONTAINER_VALUES = 10;
/** About what the heap needs for one value, beside its text. */
const VALUE_BYTES = 8;

const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = Buffer.from('"\\,[{');

/**
 * Names a limit that parsed JSON is over, if any. `bytes` is the size of its compact text in
 * UTF-8; `depth` counts nested arrays and objects, so that of `{}` is 1.
 */
export function exceeds(value: unknown, limits: Limits): keyof Limits | undefined {
  return measure(value, limits).excess;
}

/** About how many bytes of heap parsed JSON takes. It is not measured further than `most`. */
export function footprint(value: unknown, most: number): number {
  const { bytes, values } = measure(value, { bytes: most, depth: Infinity });
  return bytes + values * VALUE_BYTES;
}

/** Counts the values in JSON text without parsing it. An empty object or list counts one too many. */
export function countValues(json: Uint8Array): number {
  let values = 1;
  let isText = false;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) isText = !isText;
    else if (isText) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === COMMA) values++;
    else if (byte === BRACKET || byte === BRACE) values += CONTAINER_VALUES;
  }
  return values;
}

interface Limits {
  bytes: number;
  depth: number;
  values?: number;
}

function measure(value: unknown, limits: Limits) {
  let bytes = 0;
  let values = 0;
  const end = (excess?: keyof Limits) => ({ bytes, values, excess });
  let level = [value];
  for (let depth = 1; level.length > 0; depth++) {
    const next: unknown[] = [];
    for (const item of level) {
      const isContainer = typeof item === 'object' && item !== null;
      if (isContainer && depth > limits.depth) return end('depth');
      bytes += isContainer ? open(item, next) : scalarBytes(item);
      values += isContainer ? CONTAINER_VALUES : 1;
      if (bytes > limits.bytes) return end('bytes');
      if (values > (limits.values ?? Infinity)) return end('values');
    }
    level = next;
  }
  return end();
}

/** Adds a container's children to `into`, and gives the size of its keys and punctuation. */
function open(container: object, into: unknown[]): number {
  let bytes = 1;
  if (Array.isArray(container)) {
    for (const item of container) into.push(item);
    bytes += container.length;
  } else {
    for (const key of Object.keys(container)) {
      into.push((container as Record<string, unknown>)[key]);
      bytes += scalarBytes(key) + 2;
    }
  }
  return Math.max(bytes, 2);
}

function scalarBytes(value: unknown): number {
  if (typeof value !== 'string') return String(value).length;
  return ONE_BYTE_EACH.test(value) ? value.length + 2 : jsonBytes(value);
}
