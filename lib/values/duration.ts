/** Milliseconds, or text such as `'30s'`, `'15m'` or `'14d'`. */
export type Duration = number | (string & {});

const UNITS: Record<string, number> = {
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
  w: 604_800_000,
};

/** The longest delay that `setTimeout` honours; a longer one fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Gives whole milliseconds. `what` names the setting in the error for anything else. */
export function parseDuration(value: unknown, what = 'The duration'): number {
  const milliseconds = Math.ceil(typeof value === 'number' ? value : fromText(value));
  if (Number.isSafeInteger(milliseconds) && milliseconds >= 0) return milliseconds;
  const given = typeof value === 'number' ? String(value) : JSON.stringify(value);
  throw new TypeError(
    `${what} must be milliseconds or text such as '30s', '15m' or '14d', not ${given}.`,
  );
}

function fromText(value: unknown): number {
  const match = typeof value === 'string' && /^(\d+(?:\.\d+)?) ?(ms|[smhdw])$/.exec(value.trim());
  if (!match) return NaN;
  const product = Number(match[1]) * UNITS[match[2]!]!;
  // In floating point, 1.1 hours are a hair over 3,960,000 ms, which would be rounded up.
  return Number.isInteger(product) ? product : Number(product.toPrecision(15));
}
