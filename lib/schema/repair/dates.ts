import { ANY_ISO_DATE, type MarkedSchema } from '../marks.js';

const ISO =
  /^(\d{4}-\d\d-\d\d)(?:[T ]((?:[01]\d|2[0-3]):[0-5]\d)(:[0-5]\d(?:\.\d+)?)?(Z|[+-](?:[01]\d|2[0-3]):?[0-5]\d)?)?$/i;

/** Checks text against a `date` or `date-time` format. Gives `undefined` if it is ambiguous. */
export function toDateText(schema: MarkedSchema, text: string): string | undefined {
  const [, day, time, seconds = ':00', zone] = ISO.exec(text) ?? [];
  if (!day || !exists(day)) return undefined;
  // Here the source has a rule of its own for which ISO 8601 forms it takes.
  if (schema[ANY_ISO_DATE] || schema.pattern) return text;
  if (schema.format === 'date') return time ? undefined : text;
  if (!time || !zone) return undefined;
  return `${day}T${time}${seconds}${zone.toUpperCase().replace(/(\d\d)(\d\d)/, '$1:$2')}`;
}

function exists(day: string): boolean {
  const date = new Date(`${day}T00:00:00Z`);
  return date.getUTCDate() === Number(day.slice(8));
}
