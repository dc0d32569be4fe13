import { RequestMethod, type Type } from '@nestjs/common';
import { METHOD_METADATA, PATH_METADATA } from '@nestjs/common/constants.js';
import { argumentNames } from './parameters/input-schema.js';
import type { ArgumentParameter, NamedParameter } from './parameters/parameter.js';

/** The REST route whose handler a tool is. */
export interface Route {
  method: string;
  /** Its pattern, such as `/api/orders/:id`. */
  path: string;
}

/** A parameter in a route's pattern, with the slash and braces of an optional one. */
export const PATH_PARAMETER = /(\{\/?)?[:*](\w+)(\}|\?)?/g;

/** The route of a controller's handler. `locate` adds the prefix, module path and version. */
export function routeOf(
  controller: Type,
  handler: object,
  locate: (controllerPath: string, methodPath: string, method: RequestMethod) => string,
): Route | undefined {
  const method: RequestMethod | undefined = Reflect.getMetadata(METHOD_METADATA, handler);
  if (method === undefined) return undefined;
  const pathOf = (target: object): string =>
    [Reflect.getMetadata(PATH_METADATA, target)].flat()[0] ?? '/';
  return {
    method: method === RequestMethod.ALL ? 'POST' : RequestMethod[method],
    path: locate(pathOf(controller), pathOf(handler), method),
  };
}

/** Arguments for the path's parameters that the handler does not take, since a guard may read them. */
export function pathOnlyParameters(route: Route, taken: ArgumentParameter[]): NamedParameter[] {
  const keys = taken
    .filter(({ place }) => place === 'param')
    .flatMap((each) => (each.kind === 'named' ? [each.key] : argumentNames(each)));
  return [...route.path.matchAll(PATH_PARAMETER)]
    .filter(([, , name]) => !keys.includes(name))
    .map(([, opening, name = '', closing]) => ({
      kind: 'named',
      index: -1,
      place: 'param',
      name,
      key: name,
      required: !opening && !closing,
      schema: { type: 'string', minLength: 1 },
      check: { type: 'object', properties: { [name]: { type: 'string', minLength: 1 } } },
      each: false,
      pipes: [],
      sensitive: [],
    }));
}
