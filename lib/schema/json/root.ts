import { OWN_DEFAULT } from '../marks.js';
import { distinct, own } from '../plain.js';
import { SchemaError } from '../schema.error.js';
import type { Direction, JsonSchema } from '../types.js';
import { alternatives, itemSchema, type Alternative } from './alternatives.js';
import { typesOf } from './merge.js';

/** Removes a union from the root of a schema, and insists on an object for input. */
export function withPlainRoot(schema: JsonSchema, direction: Direction): JsonSchema {
  const isUnion = Boolean(schema.anyOf ?? schema.oneOf) || typesOf(schema).length > 1;
  const forms = alternatives(schema);
  const about = schema.description === undefined ? {} : { description: schema.description };
  if (direction === 'output') {
    if (isUnion) return { ...about, ...joinTypes(forms) };
    return schema.properties ? { type: 'object', ...schema } : schema;
  }
  const objects = forms.filter(({ type, enum: values }) => (type ? type === 'object' : !values));
  const others = forms.filter((form) => form.type !== 'null' && !objects.includes(form));
  if (others.length || !objects.length) {
    throw new SchemaError([
      `The input schema describes ${others[0]?.type ?? 'a fixed value'}, but a tool's arguments ` +
        'are an object. Make it a property of an object schema.',
    ]);
  }
  return isUnion ? { ...about, ...joinObjects(objects) } : { ...schema, type: 'object' };
}

function joinTypes(forms: readonly Alternative[]): JsonSchema {
  const types = [...new Set(forms.flatMap(typesOf))];
  const objects = forms.filter((form) => form.type === 'object');
  const items = forms.filter((form) => form.type === 'array').map((form) => itemSchema(form, -1));
  const joined: JsonSchema = objects.length ? joinObjects(objects) : {};
  if (items.length) joined.items = either(items);
  if (forms.every((form) => form.type)) joined.type = types.length > 1 ? types : types[0];
  else delete joined.type;
  return joined;
}

function joinObjects(forms: readonly Alternative[]): JsonSchema {
  if (forms.length === 1) return { ...forms[0], type: 'object' };
  const keys = [...new Set(forms.flatMap((form) => Object.keys(form.properties ?? {})))];
  const required = keys.filter((key) => forms.every((form) => form.required?.includes(key)));
  const isOpen = forms.some((form) => form.additionalProperties ?? !form.properties);
  return {
    type: 'object',
    properties: Object.fromEntries(keys.map((key) => [key, joinProperty(forms, key)])),
    ...(required.length > 0 && { required }),
    ...(isOpen && { additionalProperties: true }),
  };
}

function joinProperty(forms: readonly Alternative[], key: string): JsonSchema {
  const variants = forms.flatMap<JsonSchema>((form) => own(form.properties, key) ?? []);
  const joined = either(variants);
  // A default that only some branches have would make the value match the wrong one.
  const isPartial = variants.length < forms.length && 'default' in joined;
  return isPartial ? { ...joined, [OWN_DEFAULT]: true } : joined;
}

function either(schemas: readonly JsonSchema[]): JsonSchema {
  const variants = distinct(schemas);
  if (variants.length === 1) return variants[0]!;
  const forms = variants.flatMap(alternatives);
  const type = forms[0]?.type;
  if (!forms.every((form) => form.enum && form.type === type)) return { anyOf: variants };
  return { ...(type && { type }), enum: distinct(forms.flatMap((form) => form.enum ?? [])) };
}
