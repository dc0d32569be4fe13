import { memoize } from '../memoize.js';
import { isRecord } from '../plain.js';
import type { DtoClass } from '../types.js';
import { hasRule, type Field } from './fields.js';
import { unwrapLazy } from './swagger-metadata.js';

/** The declared type of a field, split into its container and what that holds. */
export interface Shape {
  container: 'array' | 'map' | undefined;
  /** A constructor or a JSON Schema type name; nothing when no decorator tells. */
  element: unknown;
  /** The app's own classes that an element can be. */
  classes: DtoClass[];
}

const ARRAY_RULES = ['isArray', 'arrayMinSize', 'arrayMaxSize', 'arrayNotEmpty', 'arrayUnique'];
const CONTAINERS = ['Object', 'Array', 'Set', 'Map', 'object', 'array'];
const BUILT_IN = ['String', 'Number', 'Boolean', 'Date', 'BigInt'];

/** Types that JSON has no form for. */
export const NOT_JSON = ['Function', 'Symbol', 'Promise', 'Buffer', 'Uint8Array', 'RegExp'];

/** Names a constructor. Built-ins are told by name, since a test runner may have its own set. */
export function nameOf(type: unknown): string {
  if (typeof type === 'string') return type;
  return typeof type === 'function' ? type.name : '';
}

/** Works out a field's type from `@Type`, Swagger and reflection, in that order. */
export const shapeOf: (field: Field) => Shape = memoize((field) => {
  const documented = unwrapLazy(field.api?.type);
  const items = isRecord(field.api?.items) ? field.api.items.type : undefined;
  const element = [declaredType(field), [documented].flat()[0], items, field.design].find(
    (type) => type && !CONTAINERS.includes(nameOf(type)),
  );
  const subTypes = field.transformer.type?.options.discriminator?.subTypes;
  const classes = (subTypes?.map(({ value }) => value) ?? [element]).filter(isOwnClass);
  return { container: containerOf(field, documented), element, classes };
});

function declaredType({ transformer, property }: Field): unknown {
  try {
    return transformer.type?.typeFunction?.({ newObject: {}, object: {}, property });
  } catch {
    // It chooses a class by looking at the value.
    return undefined;
  }
}

function containerOf(field: Field, documented: unknown): Shape['container'] {
  const design = nameOf(field.design);
  if (design === 'Map') return 'map';
  if (design === 'Array' || design === 'Set' || hasRule(field, ...ARRAY_RULES)) return 'array';
  if (field.api?.isArray || Array.isArray(documented) || documented === 'array') return 'array';
  if (design !== '' && design !== 'Object') return undefined;
  if (field.rules.some((rule) => rule.name === 'isObject' && !rule.each)) return undefined;
  const isList = Array.isArray(field.initial) || field.rules.some((rule) => rule.each);
  return isList ? 'array' : undefined;
}

function isOwnClass(type: unknown): type is DtoClass {
  if (typeof type !== 'function' || !type.prototype) return false;
  return ![...CONTAINERS, ...BUILT_IN, ...NOT_JSON].includes(type.name);
}
