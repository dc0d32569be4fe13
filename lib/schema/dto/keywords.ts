import { AS_TEXT } from '../json/as-text.js';
import { compiles } from '../json/pattern.js';
import { ANY_ISO_DATE, type MarkedSchema } from '../marks.js';
import { defined, isJson, isRecord, own } from '../plain.js';
import type { Direction, JsonSchema } from '../types.js';
import type { Field, Rule } from './fields.js';
import { hasNote } from './format-notes.js';
import { unwrapLazy } from './swagger-metadata.js';

const text = (keywords: MarkedSchema = {}): JsonSchema => ({ type: 'string', ...keywords });

const RULES: Record<string, (constraints: unknown[]) => JsonSchema> = {
  isString: () => text(),
  isInt: () => ({ type: 'integer' }),
  isNumber: () => ({ type: 'number' }),
  isBoolean: () => ({ type: 'boolean' }),
  isObject: () => ({ type: 'object' }),
  isNotEmptyObject: () => ({ type: 'object', minProperties: 1 }),
  isDate: () => AS_TEXT.date,
  minDate: () => AS_TEXT.date,
  maxDate: () => AS_TEXT.date,
  isEnum: ([entity]) => oneOfValues(enumValues(entity)),
  isIn: ([values]) => oneOfValues(values),
  equals: ([value]) => oneOfValues([value]),
  min: ([minimum]) => ({ type: 'number', minimum }),
  max: ([maximum]) => ({ type: 'number', maximum }),
  isPositive: () => ({ type: 'number', exclusiveMinimum: 0 }),
  isNegative: () => ({ type: 'number', exclusiveMaximum: 0 }),
  isDivisibleBy: ([multipleOf]) => ({ type: 'number', multipleOf }),
  minLength: ([minLength]) => text({ minLength }),
  maxLength: ([maxLength]) => text({ maxLength }),
  isLength: ([minLength, maxLength]) => text({ minLength, maxLength }),
  matches: ([pattern, flags]) => text({ pattern: portablePattern(pattern, flags) }),
  isEmail: () => text({ format: 'email' }),
  isUrl: () => text({ format: 'uri' }),
  isUuid: () => text({ format: 'uuid' }),
  isFqdn: () => text({ format: 'hostname' }),
  isIp: ([version]) => text({ format: version ? `ipv${Number(version)}` : undefined }),
  isRFC3339: () => AS_TEXT.date,
  isDateString: () => text({ format: 'date-time', [ANY_ISO_DATE]: true }),
  isIso8601: () => text({ format: 'date-time', [ANY_ISO_DATE]: true }),
  isMongoId: () => text({ pattern: '^[0-9a-fA-F]{24}$' }),
  isBooleanString: () => text({ enum: ['true', 'false', '1', '0'] }),
  arrayMinSize: ([minItems]) => ({ minItems }),
  arrayMaxSize: ([maxItems]) => ({ maxItems }),
  arrayNotEmpty: () => ({ minItems: 1 }),
  arrayUnique: () => ({ uniqueItems: true }),
  isArray: () => ({ type: 'array', items: {} }),
};

const DOCUMENTED = [
  'format',
  'pattern',
  'minLength',
  'maxLength',
  'minimum',
  'maximum',
  'multipleOf',
];

/** Turns class-validator rules into keywords. A custom rule adds none. */
export function ruleKeywords(rules: readonly Rule[], direction: Direction): JsonSchema {
  const schema: MarkedSchema = {};
  for (const { name = '', constraints = [] } of rules) {
    const keywords = own(RULES, name)?.(constraints) ?? (hasNote(name) ? text() : {});
    const wasInteger = schema.type === 'integer';
    Object.assign(schema, defined(keywords));
    if (wasInteger && schema.type === 'number') schema.type = 'integer';
  }
  // Clients hold a result to its format, and these rules accept more than the format does.
  if (direction === 'output' && (schema[ANY_ISO_DATE] || schema.format === 'uri')) {
    delete schema.format;
  }
  return schema;
}

/** The keywords that Swagger gives for a field's value, or for each of its items. */
export function documentedKeywords({ api = {} }: Field): JsonSchema {
  const options = { ...api, ...(isRecord(api.items) ? api.items : {}) };
  const limits = DOCUMENTED.filter((key) => isJson(options[key])).map((key) => [key, options[key]]);
  const values = unwrapLazy(options.enum);
  return { ...Object.fromEntries(limits), ...(values ? oneOfValues(enumValues(values)) : {}) };
}

/** The values of an enum, without the reverse entries of a numeric one. */
function enumValues(entity: unknown): unknown {
  if (!isRecord(entity)) return entity;
  const isReverse = (key: string, value: unknown) =>
    typeof value === 'string' && typeof entity[value] === 'number' && `${entity[value]}` === key;
  return Object.entries(entity).flatMap(([key, value]) => (isReverse(key, value) ? [] : [value]));
}

function oneOfValues(given: unknown): JsonSchema {
  const values = Array.isArray(given) ? [...new Set(given.filter((value) => isJson(value)))] : [];
  if (!values.length) return {};
  const types = new Set<string>(values.map((value) => (value === null ? 'null' : typeof value)));
  if (types.has('object')) return { enum: values };
  if (values.every(Number.isInteger)) return { type: 'integer', enum: values };
  return { type: types.size > 1 ? [...types] : [...types][0], enum: values };
}

/** JSON Schema has no flags, so a pattern that depends on one is left to validation. */
function portablePattern(pattern: unknown, modifiers: unknown): string | undefined {
  const { source, flags } = isRecord(pattern) ? pattern : { source: pattern, flags: modifiers };
  if (typeof source !== 'string' || (typeof flags === 'string' && /[ims]/.test(flags))) return;
  return compiles(source, 'u') ? source : undefined;
}
