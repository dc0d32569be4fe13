import { jsonBytes } from './json.js';

// Printable ASCII, less the quote and the backslash, which JSON escapes.
const ONE_BYTE_EACH = /^[ !#-[\]-~]*$/;

/**
 * Names a limit that parsed JSON is over, if any. `bytes` is the size of its compact text in
 * UTF-8; `depth` counts nested arrays and objects, so that of `{}` is 1.
 */
export function exceeds(
  value: unknown,
  limits: { bytes: number; depth: number },
): 'bytes' | 'depth' | undefined {
  let bytes = 0;
  let level = [value];
  for (let depth = 1; level.length > 0; depth++) {
    const next: unknown[] = [];
    for (const item of level) {
      if (typeof item !== 'object' || !item) bytes += scalarBytes(item);
      else if (depth > limits.depth) return 'depth';
      else bytes += open(item, next);
      if (bytes > limits.bytes) return 'bytes';
    }
    level = next;
  }
  return undefined;
}

/** Adds a container's children to `into`, and gives the size of its keys and punctuation. */
function open(container: object, into: unknown[]): number {
  let bytes = 1;
  if (Array.isArray(container)) {
    for (const item of container) into.push(item);
    bytes += container.length;
  } else {
    for (const [key, item] of Object.entries(container)) {
      into.push(item);
      bytes += scalarBytes(key) + 2;
    }
  }
  return Math.max(bytes, 2);
}

function scalarBytes(value: unknown): number {
  if (typeof value !== 'string') return String(value).length;
  return ONE_BYTE_EACH.test(value) ? value.length + 2 : jsonBytes(value);
}
