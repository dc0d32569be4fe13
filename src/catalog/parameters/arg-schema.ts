import {
  defined,
  type InputReading,
  isDto,
  isStandardSchema,
  type JsonSchema,
  SchemaError,
  type SchemaSource,
  sensitivePaths,
  toSchemaAsRead,
  toValueSchema,
} from '../../../lib/schema/index.js';
import type { ArgOptions } from '../arg-options.js';
import type { NamedParameter } from './parameter.js';

/** What follows from an argument's type. */
export type ArgShape = Pick<NamedParameter, 'schema' | 'source' | 'each' | 'revive' | 'sensitive'>;

const SIMPLE = new Map<unknown, Pick<ArgShape, 'schema' | 'revive'>>([
  [String, { schema: { type: 'string' } }],
  [Number, { schema: { type: 'number' } }],
  [Boolean, { schema: { type: 'boolean' } }],
  [Date, { schema: { type: 'string', format: 'date-time' }, revive: (text) => new Date(text) }],
  [BigInt, { schema: { type: 'string', pattern: '^-?\\d{1,100}$' }, revive: BigInt }],
  ...['string', 'integer', 'number', 'boolean', 'object'].map(
    (type) => [type, { schema: { type } }] as const,
  ),
]);

/** The schema of one named argument. `reflected` is the type that TypeScript recorded. */
export function describeArg(
  name: string,
  options: ArgOptions,
  reflected: unknown,
  readingOf: (each: boolean) => InputReading,
): ArgShape {
  const { description, default: fallback, minimum, maximum, items } = options;
  const type = options.type ?? (items ? 'array' : reflected);
  const limits = defined({ minimum, maximum, ...enumSchema(options.enum) });
  const notes = defined({ description, default: fallback });
  if (type !== Array && type !== 'array') {
    const shape = describeValue(
      name,
      options.enum && !options.type ? limits.type : type,
      'type',
      readingOf(false),
    );
    return { ...shape, schema: { ...limits, ...shape.schema, ...notes } };
  }
  const item = describeValue(name, items ?? limits.type, 'items', readingOf(true));
  return {
    ...item,
    each: true,
    schema: { type: 'array', items: { ...limits, ...item.schema }, ...notes },
    sensitive: item.sensitive.map((path) => ['*', ...path]),
  };
}

function describeValue(
  name: string,
  type: unknown,
  option: 'type' | 'items',
  reading: InputReading,
): ArgShape {
  const simple = SIMPLE.get(type);
  if (simple) return { ...simple, each: false, sensitive: [] };
  const validates = isDto(type) || isStandardSchema(type);
  if (!validates && (typeof type !== 'object' || type === null)) {
    const fault = option === 'items' ? 'is an array of an unknown type' : 'has an unknown type';
    throw new SchemaError([`${fault}. Say which, as in @Arg('${name}', { ${option}: 'string' }).`]);
  }
  const source = type as SchemaSource;
  return {
    schema: toSchemaAsRead(source, reading) ?? toValueSchema(source),
    source: validates ? source : undefined,
    each: false,
    sensitive: sensitivePaths(source),
  };
}

function enumSchema(given: ArgOptions['enum']): JsonSchema {
  if (!given) return {};
  const values = Array.isArray(given)
    ? given
    : enumValues(given as Record<string, string | number>);
  const type = values.every((value) => typeof value === 'number') ? 'number' : 'string';
  return { type, enum: values };
}

// A numeric enum also maps each number back to its name.
function enumValues(members: Record<string, string | number>): (string | number)[] {
  return Object.entries(members)
    .filter(([key]) => Number.isNaN(Number(key)))
    .map(([, value]) => value);
}
