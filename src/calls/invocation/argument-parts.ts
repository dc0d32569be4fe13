import type { CatalogTool } from '../../catalog/catalog-tool.js';
import { argumentKeys, argumentNames, isOpen } from '../../catalog/parameters/input-schema.js';
import {
  type ArgumentParameter,
  type FieldsParameter,
  isArgument,
} from '../../catalog/parameters/parameter.js';
import { pathParameters, segmentsOf } from '../../host/path-pattern.js';
import type { ArgumentParts, Arguments } from '../../host/request-view.js';
import type { Place } from '../../host/route-parameters.js';

/** The field of a request for each place. */
export const PART_OF = {
  param: 'params',
  query: 'query',
  body: 'body',
  header: 'headers',
} as const satisfies Record<Place, string>;

/** Puts each argument where its route would have it, or in all three parts if there is no route. */
export function distribute(tool: CatalogTool, args: Arguments): ArgumentParts {
  const { route } = tool.target;
  if (!route) return { params: args, query: args, body: args };
  const parts: ArgumentParts = { params: {}, query: {}, body: {} };
  const parameters = tool.parameters.filter(isArgument);
  for (const parameter of parameters) {
    const part = (parts[PART_OF[parameter.place]] ??= {}) as Arguments;
    if (parameter.kind === 'fields') Object.assign(part, argumentsOf(parameter, parameters, args));
    else if (parameter.key === undefined) parts.body = args[parameter.name];
    else if (Object.hasOwn(args, parameter.name)) part[parameter.key] = args[parameter.name];
    // The header of that name on the request to the endpoint was not meant for this route.
    else if (parameter.place === 'header') part[parameter.key] = undefined;
  }
  for (const { key, wildcard } of pathParameters(route)) {
    if (!wildcard || parts.params[key] === undefined) continue;
    const segments = segmentsOf(parts.params[key]);
    if (segments.length === 0) delete parts.params[key];
    else parts.params[key] = wildcard === 'list' ? segments : segments.join('/');
  }
  return parts;
}

/** The reverse of `distribute`. */
export function gather(tool: CatalogTool, parts: ArgumentParts): Arguments {
  if (!tool.target.route) return parts.body as Arguments;
  const args: Arguments = {};
  for (const parameter of tool.parameters.filter(isArgument)) {
    const part = parts[PART_OF[parameter.place]] as Arguments;
    if (parameter.kind === 'fields') Object.assign(args, ownFields(tool, parameter, part));
    else if (parameter.key === undefined) args[parameter.name] = part;
    else if (Object.hasOwn(part, parameter.key)) args[parameter.name] = part[parameter.key];
  }
  return args;
}

/** A parameter's value, without the fields that are arguments under another name or of another DTO. */
export function ownFields(
  tool: CatalogTool,
  parameter: FieldsParameter,
  value: Arguments,
): Arguments {
  if (tool.parameters.length === 1 && !parameter.renamed) return value;
  const foreign = tool.parameters
    .flatMap((each) => (each.kind === 'fields' && each !== parameter ? argumentNames(each) : []))
    .filter((name) => !argumentNames(parameter).includes(name))
    .concat(parameter.renamed ?? []);
  return foreign.length > 0 ? without(value, foreign) : value;
}

/** What a parameter gets of its part of the request. Nest's decorators give the whole part. */
export function fieldsOf(
  parameter: FieldsParameter,
  neighbours: ArgumentParameter[],
  part: Arguments,
): Arguments {
  const apart = neighbours.filter(
    (each) => each !== parameter && !(each.isRouted && parameter.isRouted),
  );
  if (apart.length === 0) return { ...part };
  const own = argumentKeys(parameter);
  return without(
    part,
    apart.flatMap(argumentKeys).filter((key) => !own.includes(key)),
  );
}

// What no parameter names goes to those that take any field. If none does, a guard has added it.
function argumentsOf(
  parameter: FieldsParameter,
  parameters: ArgumentParameter[],
  args: Arguments,
): Arguments {
  if (parameters.length === 1) return args;
  const own = argumentNames(parameter);
  const takesRest = isOpen(parameter) || !parameters.some(isOpen);
  const others = takesRest ? parameters.flatMap(argumentNames) : Object.keys(args);
  return without(
    args,
    others.filter((name) => !own.includes(name)),
  );
}

function without(values: Arguments, keys: string[]): Arguments {
  return Object.fromEntries(Object.entries(values).filter(([key]) => !keys.includes(key)));
}
