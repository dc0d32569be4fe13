import type { SchemaSource } from '../../lib/schema/index.js';

/** An argument's type: a JSON type's name, a class such as `Date` or a DTO, or a schema. */
export type ArgType =
  | 'string'
  | 'integer'
  | 'number'
  | 'boolean'
  | 'array'
  | 'object'
  | BigIntConstructor
  | SchemaSource;

/** The options of `@Arg`. */
export interface ArgOptions {
  description?: string;
  optional?: boolean;
  /** What the method gets when the argument is absent. */
  default?: unknown;
  /** The allowed values, as an array or a TypeScript enum. */
  enum?: readonly (string | number)[] | Record<string, string | number>;
  /** The least that a number may be. As in JSON Schema, it does not limit text, dates or bigints. */
  minimum?: number;
  /** The most that a number may be, likewise. */
  maximum?: number;
  /** Needed where TypeScript records no type: for interfaces and unions. */
  type?: ArgType;
  /** The type of an array's items. */
  items?: ArgType;
  /** Masks the value in the audit log. */
  redact?: boolean;
}
