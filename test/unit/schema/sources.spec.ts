import { z } from 'zod';
import {
  conforms,
  project,
  repair,
  SchemaError,
  sensitivePaths,
  toJsonSchema,
  toValueSchema,
  validate,
} from '../../../lib/schema/index.js';

const shown = (...args) => JSON.parse(JSON.stringify(toJsonSchema(...args)));
const text = { type: 'string' };

describe('Zod', () => {
  it('merges a root union, and validates against the original', async () => {
    const source = z.discriminatedUnion('by', [
      z.object({ by: z.literal('card'), pin: z.string() }),
      z.object({ by: z.literal('bank'), iban: z.string() }),
    ]);
    expect(shown(source)).toEqual({
      type: 'object',
      properties: { by: { ...text, enum: ['card', 'bank'] }, pin: text, iban: text },
      required: ['by'],
    });
    expect((await validate(source, { by: 'bank' })).problems).toMatchObject([{ path: 'iban' }]);
  });

  it('supplies its own defaults and output', async () => {
    let next = 0;
    const source = z.object({ id: z.number().default(() => next++), at: z.coerce.date() });
    const { value } = repair(toJsonSchema(source), { at: '2026-03-04T00:00:00Z' });
    const [first, second] = [await validate(source, value), await validate(source, value)];
    expect(second.value).toEqual({ id: first.value.id + 1, at: new Date('2026-03-04') });
  });

  it('cuts recursion', () => {
    const tree = z.object({
      size: z.number(),
      get children() {
        return z.array(tree);
      },
    });
    expect(JSON.stringify(shown(z.object({ tree })))).not.toContain('$');
    const sent = { size: 1, children: [{ size: '2', children: [] }] };
    expect(repair(toJsonSchema(tree), sent).value.children[0].size).toBe(2);
  });

  it('refuses input that JSON cannot carry, but describes it as output', () => {
    const source = z.object({ at: z.date(), big: z.bigint() });
    expect(() => toJsonSchema(source)).toThrow(/properties\/at .*z\.coerce\.date/);
    expect(shown(source, 'output').properties).toMatchObject({
      at: { format: 'date-time' },
      big: text,
    });
  });

  it('allows a scalar for a named argument only', () => {
    expect(() => toJsonSchema(z.string())).toThrow(SchemaError);
    expect(toValueSchema(z.string())).toEqual(text);
  });

  it('projects a result onto the branch that it fits', () => {
    const item = z.union([
      z.object({ name: z.string() }),
      z.object({ id: z.number(), secret: z.string() }),
    ]);
    const schema = toJsonSchema(z.object({ item }), 'output');
    expect(project(schema, { item: { name: 'a', secret: 'b' } })).toEqual({ item: { name: 'a' } });
    expect(conforms(schema, { item: { name: 'a' } })).toEqual([]);
  });
});

describe('JSON Schema', () => {
  it('inlines references, merges allOf and gives arrays items', () => {
    const source = {
      $schema: 'http://json-schema.org/draft-07/schema#',
      definitions: { base: { type: 'object', properties: { $ref: text }, required: ['$ref'] } },
      allOf: [
        { $ref: '#/definitions/base' },
        { properties: { list: { type: 'array' }, pair: { type: 'array', items: [text] } } },
      ],
    };
    expect(shown(source)).toEqual({
      type: 'object',
      properties: {
        $ref: text,
        list: { type: 'array', items: {} },
        pair: { type: 'array', prefixItems: [text], items: {} },
      },
      required: ['$ref'],
    });
  });

  it.each([
    [{ type: 'object', properties: { a: { type: 'text' } } }, '#/properties/a/type must be one of'],
    [{ properties: { a: { $ref: '#/$defs/gone' } } }, '#/$defs/gone'],
    [{ properties: { a: { pattern: '(' } } }, 'no regular expression'],
    [{ anyOf: [{ $ref: '#' }] }, 'refers to itself'],
    [{ type: 'array' }, 'arguments are an object'],
    ['object', 'must be a DTO class'],
  ])('refuses %j', (source, message) => {
    expect(() => toJsonSchema(source)).toThrow(message);
  });

  it.each([
    ['2020-12', { prefixItems: [{ ...text, format: 'email' }] }],
    ['draft-07', { items: [{ ...text, format: 'email' }] }],
  ])('validates %s', async (_, tuple) => {
    const source = {
      $id: 'mail',
      type: 'object',
      properties: { to: { type: 'array', ...tuple }, reply: { $ref: '#' } },
    };
    expect((await validate(source, { reply: { to: ['nobody'] } })).problems).toEqual([
      { path: 'reply.to[0]', message: 'reply.to[0] must match format "email".' },
    ]);
  });

  it('has no union at the root of an output', () => {
    const source = { anyOf: [{ type: 'object', properties: { a: text } }, { type: 'null' }] };
    expect(shown(source, 'output')).toEqual({ type: ['object', 'null'], properties: { a: text } });
  });

  it('finds sensitive fields, and masks a dictionary of them whole', () => {
    const login = { properties: { name: text, pass: { ...text, format: 'password' } } };
    const source = {
      properties: {
        key: { ...text, writeOnly: true },
        all: { type: 'array', items: login },
        byHost: { type: 'object', additionalProperties: login },
      },
    };
    expect(
      sensitivePaths(source)
        .map((path) => path.join('.'))
        .toSorted(),
    ).toEqual(['all.*.pass', 'byHost', 'key']);
  });
});
