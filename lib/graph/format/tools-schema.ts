import type { JsonSchema } from '../../schema/index.js';
import * as is from '../check/rules.js';
import { approvers, roles, scopes, timeout } from '../check/shapes.js';

const ITEM_TYPES = ['string', 'number', 'integer', 'boolean', 'object'];

const number = is.must('a number', { type: 'number' }, Number.isFinite);

const parameter = is.shape(
  {
    name: is.text,
    type: is.textOr(is.oneOf(...ITEM_TYPES, 'array'), is.object),
    required: is.flag,
    description: is.text,
    default: is.anything,
    enum: is.list(is.anything, 'a list of values'),
    items: is.about('What an array holds.', is.textOr(is.oneOf(...ITEM_TYPES), is.object)),
    minimum: number,
    maximum: number,
    redact: is.flag,
  },
  ['name', 'type'],
);

const tool = is.shape(
  {
    description: is.about('What the tool does, for the model that picks it.', is.text),
    service: is.about("The provider's class name or string token.", is.text),
    method: is.text,
    roles,
    scopes,
    title: is.text,
    readOnly: is.flag,
    destructive: is.flag,
    idempotent: is.flag,
    expose: is.flag,
    confirm: is.flag,
    deduplicate: is.anything,
    rateLimit: is.anything,
    timeout,
    approval: is.shape({ roles: approvers, timeout }, ['roles']),
    output: is.about('A JSON Schema of the result, or a list of one.', is.anything),
    parameters: is.about("The method's parameters, in order.", {
      ...is.anything,
      schema: { type: 'array', items: parameter.schema },
    }),
  },
  ['description', 'service', 'method'],
);

/** The schema of a file's `tools`. */
export const TOOLS_SCHEMA: JsonSchema = {
  description: "Tools by name, each bound to a provider's method. Files only.",
  type: 'object',
  additionalProperties: tool.schema,
};
