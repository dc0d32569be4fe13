import type { JsonSchema } from './types.js';

/** The source supplies this `default` itself, so repair leaves the field out. */
export const OWN_DEFAULT = Symbol.for('nest-durable-mcp:own-default');

/** Gives the schema that was cut here, so that repair and projection go on at any depth. */
export const CUT = Symbol.for('nest-durable-mcp:cut');

/** This `date-time` also takes a date alone, or a time with no offset. */
export const ANY_ISO_DATE = Symbol.for('nest-durable-mcp:any-iso-date');

/** The field has `@Sensitive()`. */
export const SENSITIVE = Symbol.for('nest-durable-mcp:sensitive');

/** A schema with notes under symbol keys, which spreading keeps and clients never see. */
export interface MarkedSchema extends JsonSchema {
  [OWN_DEFAULT]?: true;
  [CUT]?: () => JsonSchema;
  [ANY_ISO_DATE]?: true;
  [SENSITIVE]?: true;
}

/** How many objects one schema spells out. Types that refer to one another grow factorially. */
export const MAX_INLINED = 500;
