import { jsonBytes, setOwn, type JsonObject, type JsonValue } from './json.js';

const ELLIPSIS = '…';
/** Room in which any number fits whole, and any other value in some form. */
const LEAST_ROOM = 32;

/**
 * Cuts a value whose JSON is larger than `maxBytes` (2 at least) to one of the same kind that is
 * not: arrays lose their tails, strings their ends, and an object's largest fields shrink first.
 */
export function fit(value: JsonValue, maxBytes: number): { value: JsonValue; notice?: string } {
  const bytes = jsonBytes(value);
  if (bytes <= maxBytes) return { value };
  return {
    value: shrink(value, maxBytes),
    notice: `The result was cut: it is ${bytes} bytes and the limit is ${maxBytes} bytes.`,
  };
}

function shrink(value: JsonValue, room: number): JsonValue {
  if (typeof value === 'string') return shrinkText(value, room);
  if (Array.isArray(value)) return shrinkArray(value, room);
  return typeof value === 'object' && value ? shrinkObject(value, room) : value;
}

function shrinkText(text: string, room: number): string {
  const head = (length: number) => {
    const splitsPair = (text.codePointAt(length - 1) ?? 0) > 0xffff;
    return text.slice(0, splitsPair ? length - 1 : length) + ELLIPSIS;
  };
  if (jsonBytes(ELLIPSIS) > room) return '';
  let [low, high] = [0, Math.min(text.length, room)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (jsonBytes(head(middle)) <= room) low = middle;
    else high = middle - 1;
  }
  return head(low);
}

/** Items stay whole, so that none looks complete when it is not, unless not even one fits. */
function shrinkArray(items: JsonValue[], room: number): JsonValue[] {
  let used = 1;
  const count = items.findIndex((item) => (used += jsonBytes(item) + 1) > room);
  if (count !== 0) return count < 0 ? items : items.slice(0, count);
  return room - 2 >= LEAST_ROOM ? [shrink(items[0]!, room - 2)] : [];
}

function shrinkObject(object: JsonObject, room: number): JsonObject {
  let spare = room - 1;
  const fields: { key: string; value: JsonValue; bytes: number }[] = [];
  for (const [key, value] of Object.entries(object)) {
    const bytes = jsonBytes(value);
    const least = jsonBytes(key) + 2 + Math.min(bytes, LEAST_ROOM);
    if (least > spare) continue;
    spare -= least;
    fields.push({ key, value, bytes });
  }
  const large = fields.filter(({ bytes }) => bytes > LEAST_ROOM).sort((a, b) => a.bytes - b.bytes);
  large.forEach((field, index) => {
    const share = LEAST_ROOM + Math.floor(spare / (large.length - index));
    if (field.bytes > share) field.value = shrink(field.value, share);
    spare -= Math.min(field.bytes, share) - LEAST_ROOM;
  });
  const result: JsonObject = {};
  for (const { key, value } of fields) setOwn(result, key, value);
  return result;
}
