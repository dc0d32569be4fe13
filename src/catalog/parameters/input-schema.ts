import type { JsonSchema } from '../../../lib/schema/index.js';
import { type ArgumentParameter, propertiesOf } from './parameter.js';

/** Joins the schemas of a tool's parameters into one, and adds any clash to `problems`. */
export function inputSchema(parameters: ArgumentParameter[], problems: string[]): JsonSchema {
  const properties: Record<string, JsonSchema> = {};
  const required = new Set<string>();
  const takenBy = new Map<string, ArgumentParameter>();
  // A path's `id` often stands in the body's DTO too. It is one argument, as the DTO describes it.
  const pathFirst = parameters.toSorted((a, b) => +(b.place === 'param') - +(a.place === 'param'));
  for (const parameter of pathFirst) {
    const own = schemaOf(parameter);
    for (const [name, schema] of Object.entries(propertiesOf(own))) {
      const other = takenBy.get(name);
      if (other && other.place !== 'param') problems.push(clash(name, other, parameter));
      takenBy.set(name, parameter);
      properties[name] = schema;
    }
    for (const name of (own.required ?? []) as string[]) required.add(name);
  }
  const wholes = parameters.filter(({ kind }) => kind === 'fields').map(({ schema }) => schema);
  const open = wholes.find((each) => each.additionalProperties || !each.properties);
  return {
    ...(wholes.length === 1 && wholes[0]),
    type: 'object',
    properties,
    ...(required.size > 0 && { required: [...required] }),
    additionalProperties: open ? (open.additionalProperties ?? true) : false,
  };
}

/** The names of the arguments that a parameter takes. */
export function argumentNames(parameter: ArgumentParameter): string[] {
  return Object.keys(propertiesOf(schemaOf(parameter)));
}

function schemaOf(parameter: ArgumentParameter): JsonSchema {
  if (parameter.kind === 'fields') return parameter.schema;
  const { name, schema, required } = parameter;
  return { properties: { [name]: schema }, required: required ? [name] : [] };
}

function clash(name: string, one: ArgumentParameter, other: ArgumentParameter): string {
  const both = `parameters ${one.index + 1} and ${other.index + 1}`;
  return `${both} both take the argument '${name}'. Give one another name with @Arg.`;
}
