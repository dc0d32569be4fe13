import type { JsonSchema } from '../../schema/index.js';
import * as is from '../check/rules.js';
import { approvers, roles, scopes, timeout } from '../check/shapes.js';

const parameter = is.shape(
  {
    name: is.text,
    type: is.oneOf('string', 'number', 'integer', 'boolean', 'array', 'object'),
    required: is.flag,
    description: is.text,
    default: is.anything,
    enum: is.list(is.anything, 'a list of values'),
    items: is.about('What an array holds.', is.anything),
  },
  ['name'],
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
    timeout,
    approval: is.shape({ roles: approvers, timeout }, ['roles']),
    output: is.about('A JSON Schema of the result.', is.object),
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
