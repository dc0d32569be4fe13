import {
  allowsNull,
  alternatives,
  itemSchema,
  propertySchema,
  type Alternative,
} from './json/alternatives.js';
import { conforms } from './json/ajv.js';
import { isRecord, own } from './plain.js';
import type { JsonSchema } from './types.js';

/**
 * Copies a serialised result without the fields that its schema does not name, and without a
 * `null` in an optional field that cannot hold one. A result of the wrong shape is filtered too.
 */
export function project(schema: JsonSchema, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  const forms = alternatives(schema);
  const type = Array.isArray(value) ? 'array' : 'object';
  const fitting = forms.filter((form) => (form.type ? form.type === type : !form.enum));
  if (!fitting.length) return projectMisfit(forms, value);
  const tagged = fitting.filter((form) => !contradictsTag(form, value));
  const candidates = tagged.length ? tagged : fitting;
  if (candidates.length === 1) return projectAs(candidates[0]!, value);
  const results = candidates.map((form) => ({ form, value: projectAs(form, value) }));
  const valid = results.filter((result) => !conforms(result.form, result.value).length);
  const bySize = (valid.length ? valid : results).map((result) => result.value);
  bySize.sort((a, b) => size(b) - size(a));
  return valid.length ? bySize[0] : bySize.at(-1);
}

function projectAs(form: Alternative, value: object): unknown {
  if (Array.isArray(value)) return value.map((item, i) => project(itemSchema(form, i), item));
  const kept: [string, unknown][] = [];
  for (const [key, item] of Object.entries(value)) {
    const property = propertySchema(form, key);
    if (!property || item === undefined) continue;
    if (item === null && !form.required?.includes(key) && !allowsNull(property)) continue;
    kept.push([key, project(property, item)]);
  }
  return Object.fromEntries(kept);
}

/** A list where one object was declared, or the reverse, keeps only the declared fields. */
function projectMisfit(forms: readonly Alternative[], value: object): unknown {
  const other = forms.find((form) => form.type === 'object' || form.type === 'array');
  if (Array.isArray(value)) return value.map((item) => project(other ?? NO_FIELDS, item));
  const items = other && alternatives(itemSchema(other, 0)).find((form) => form.type === 'object');
  return projectAs(items ?? NO_FIELDS, value);
}

const NO_FIELDS: Alternative = { type: 'object', properties: {} };

function contradictsTag(form: Alternative, value: object): boolean {
  if (!isRecord(value)) return false;
  return Object.entries(form.properties ?? {}).some(([key, property]) => {
    const tag = own(value, key);
    if (tag === undefined || typeof tag === 'object') return false;
    return alternatives(property).every((option) => option.enum?.includes(tag) === false);
  });
}

function size(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce<number>((sum, item) => sum + size(item), 1);
}
