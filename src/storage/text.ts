import { createHash } from 'node:crypto';

/** The size of an `id` column. */
export const ID_LENGTH = 64;

/** The size of a `name` column. */
export const NAME_LENGTH = 255;

// PostgreSQL refuses NUL, and UTF-8 has no lone surrogates. Replacing them would make different
// ids equal, so they are escaped behind U+FFFF, which Unicode reserves for internal use.
const MARK = '\uffff';
const UNSTORABLE = /[\0\uffff\p{Surrogate}]/gu;
const SUSPECT = /[\0\uffff\ud800-\udfff]/;
const ESCAPED = /\uffff([0-9a-f]{4})/g;

/** Any string in a form that every database stores unchanged. */
export function encodeText(text: string): string {
  if (!SUSPECT.test(text)) return text;
  return text.replace(
    UNSTORABLE,
    (unit) => MARK + unit.charCodeAt(0).toString(16).padStart(4, '0'),
  );
}

/** The string that `encodeText` was given. */
export function decodeText(stored: string): string {
  if (!stored.includes(MARK)) return stored;
  return stored.replace(ESCAPED, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}

/** Cuts text so that it takes at most `length` characters when stored, and marks the cut. */
export function clipText(text: string, length: number): string {
  if (text.length <= length && encodeText(text).length <= length) return text;
  let kept = '';
  let room = length - 1;
  for (const character of text) {
    room -= encodeText(character).length;
    if (room < 0) break;
    kept += character;
  }
  return `${kept}…`;
}

/**
 * Fits text that rows are looked up by into its column. What is too long keeps its start and ends
 * in a digest of the whole, so that different values stay different.
 */
export function fitName(text: string, length = NAME_LENGTH): string {
  const stored = encodeText(text);
  if (stored.length <= length) return text;
  const digest = createHash('sha256').update(stored).digest('hex').slice(0, 32);
  return clipText(text, length - digest.length) + digest;
}
