import type { JsonSchema } from '../../schema/index.js';
import * as is from '../check/rules.js';
import { ROOT_FIELDS, ROOT_REQUIRED, stepFields } from '../check/shapes.js';
import { CALL_KINDS, type CallKind } from '../graph.js';
import { TOOLS_SCHEMA } from './tools-schema.js';

/**
 * The JSON Schema of a workflow file or a draft, for editors. It is made from the checker's own
 * rules of form, and knows nothing of routes, tools or expressions.
 */
export function graphSchema(kinds: readonly CallKind[] = CALL_KINDS): JsonSchema {
  const expose = is.about('Whether clients see it as a tool. Files only.', is.flag);
  const { properties } = is.shape({ ...ROOT_FIELDS, expose }).schema;
  return structuredClone({
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'nest-durable-mcp workflow',
    type: 'object',
    properties: { ...properties, tools: TOOLS_SCHEMA },
    additionalProperties: false,
    anyOf: [
      { required: ROOT_REQUIRED },
      { required: ['tools'], propertyNames: { enum: ['$schema', 'tools'] } },
    ],
    definitions: { step: stepSchema(kinds) },
  });
}

function stepSchema(kinds: readonly CallKind[]): JsonSchema {
  const forms = [...stepFields(kinds)].map(
    ([kind, fields]) => is.shape(fields, kind === 'fail' ? [kind] : [kind, 'routes']).schema,
  );
  return { anyOf: forms };
}
