import fc from 'fast-check';
import { repair } from '../../../lib/schema/index.js';

const key = fc.constantFrom('a', 'b', 'c');
const pair = (schema, values) => fc.record({ schema: fc.constant(schema), value: values });

/** A schema with a value that satisfies it. */
const { typed } = fc.letrec((tie) => ({
  typed: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      pair({ type: 'string' }, fc.oneof(fc.string(), fc.constantFrom('1', 'true', '[]'))),
      pair({ type: 'integer', default: 3 }, fc.integer()),
      pair({ type: ['boolean', 'null'] }, fc.constantFrom(true, false, null)),
      pair({ enum: ['on', 'Off', 2] }, fc.constantFrom('on', 'Off', 2)),
    ),
    tie('typed').map(({ schema, value }) => ({
      schema: { type: 'array', items: schema },
      value: [value],
    })),
    fc.dictionary(key, tie('typed')).map((fields) => {
      const part = (name) =>
        Object.fromEntries(Object.entries(fields).map(([k, field]) => [k, field[name]]));
      return { schema: { type: 'object', properties: part('schema') }, value: part('value') };
    }),
    fc
      .tuple(tie('typed'), tie('typed'))
      .map(([a, b]) => ({ schema: { anyOf: [a.schema, b.schema] }, value: b.value })),
  ),
}));

/** The same value as a careless model would send it. */
function sloppy(value) {
  if (value === null || typeof value === 'string') return value;
  if (typeof value !== 'object') return String(value);
  if (Array.isArray(value)) return JSON.stringify(value.map(sloppy));
  return Object.fromEntries(
    Object.entries(value)
      .slice(1)
      .map(([k, item]) => [k, sloppy(item)]),
  );
}

const containers = (value) =>
  value && typeof value === 'object' ? [value, ...Object.values(value).flatMap(containers)] : [];
const check = (...parts) => fc.assert(fc.property(...parts), { seed: 2026, numRuns: 500 });

describe('repair, for any schema', () => {
  it('never throws, and gives a value or a problem', () => {
    const anything = fc.anything({
      withBigInt: true,
      withDate: true,
      withMap: true,
      withNullPrototype: true,
    });
    check(typed, anything, ({ schema }, sent) => {
      const { value, problems } = repair(schema, sent);
      expect(value !== undefined || problems.length > 0).toBe(true);
      expect(JSON.stringify(problems)).not.toContain('cannot be read');
    });
  });

  it('gives valid input back as an equal copy', () => {
    check(typed, ({ schema, value }) => {
      const result = repair(schema, value);
      expect(result).toEqual({ value, problems: [] });
      expect(containers(result.value).filter((part) => containers(value).includes(part))).toEqual(
        [],
      );
    });
  });

  it('is idempotent and leaves its input alone', () => {
    check(typed, ({ schema, value }) => {
      const sent = sloppy(value);
      const once = repair(schema, sent);
      expect(sent).toEqual(sloppy(value));
      fc.pre(once.problems.length === 0);
      expect(repair(schema, once.value)).toEqual(once);
    });
  });
});
