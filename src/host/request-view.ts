import { REQUEST_CONTEXT_ID } from '@nestjs/core/router/request/request-constants.js';
import { setOwn } from '../../lib/values/json.js';
import type { HttpRequest } from '../options/auth-options.js';
import { isRecord } from '../options/rules.js';
import { encoded, fillPath } from './path-pattern.js';
import type { Route } from './target.js';

const LATE = Symbol('late');

interface Late {
  makeResponse?: () => unknown;
}

/** A call's arguments, by name. */
export type Arguments = Record<string, unknown>;

/** The parts of a request that hold arguments. */
export interface ArgumentParts {
  params: Arguments;
  query: Arguments;
  body: unknown;
  /** Only those that are arguments. One that was not given is `undefined`. */
  headers?: Arguments;
}

/** One call's own view of its request. */
export type RequestView = HttpRequest & Omit<ArgumentParts, 'headers'>;

/** A value as a URL would carry it. A guard that was written for a route compares with text. */
export function asUrlText(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asUrlText);
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
}

/** The same in a query string, which cannot tell a list of one from its item. */
export function asQueryText(value: unknown): unknown {
  return asUrlText(Array.isArray(value) && value.length === 1 ? value[0] : value);
}

/** The same for a `@Transform`, which was written for text, as `value === 'true'` or `JSON.parse` are. */
export function asTransformText(value: unknown): unknown {
  return [value].flat().some(isRecord) ? JSON.stringify(value) : asUrlText(value);
}

/** A view of `request` that reads as a request to the tool's own route. The original is untouched. */
export function viewOf(
  request: HttpRequest,
  route: Route | undefined,
  parts: ArgumentParts,
): RequestView {
  const params = textOf(parts.params);
  const query = textOf(parts.query, asQueryText);
  // A copy, as the calls of a batch share their request.
  const headers = parts.headers ? headersOf(request, parts.headers) : { ...request.headers };
  const own = { params, query, headers, body: parts.body, [REQUEST_CONTEXT_ID]: undefined };
  if (route) Object.assign(own, located(route, params, query));
  if (route && 'raw' in request && isRecord(request.raw)) {
    // Nest's Fastify adapter reads the URL here, and a cache makes its key of that.
    const { method, url, originalUrl } = own as Partial<ReturnType<typeof located>>;
    Object.assign(own, { raw: inheriting({ method, url, originalUrl }, request.raw) });
  }
  return inheriting(own, request) as RequestView;
}

/** A view of `request` with some fields replaced. The original is untouched. */
export function overlay(request: HttpRequest, fields: Partial<HttpRequest>): HttpRequest {
  return inheriting({ ...fields, [REQUEST_CONTEXT_ID]: undefined }, request) as HttpRequest;
}

/** Has `make` called when a view's `res` is first read. Gives false if the request is no view. */
export function deferResponse(request: HttpRequest, make: () => unknown): boolean {
  const late = (request as { [LATE]?: Late })[LATE];
  if (late) late.makeResponse = make;
  return late !== undefined;
}

// As if `parent` were the prototype of `own`. V8 is slow to make a prototype of a new object, and
// slow in all that is then done with either.
function inheriting(own: object, parent: object): object {
  const holderOf = (key: PropertyKey) => (Object.hasOwn(own, key) ? own : parent);
  const late: Late = {};
  return new Proxy(own, {
    get(_, key, view): unknown {
      if (key === LATE) return late;
      const holder = holderOf(key);
      if (key === 'res' && holder === parent && late.makeResponse) return late.makeResponse();
      return Reflect.get(holder, key, view);
    },
    set: (_, key, value, view) => Reflect.set(holderOf(key), key, value, view),
    has: (_, key) => key in holderOf(key),
    getPrototypeOf: () => parent,
  });
}

function textOf(values: Arguments, asText = asUrlText): Arguments {
  const text: Arguments = {};
  for (const key of Object.keys(values)) setOwn(text, key, asText(values[key]));
  return text;
}

function headersOf({ headers }: HttpRequest, given: Arguments): Arguments {
  const all = Object.entries({ ...headers, ...textOf(given) });
  return Object.fromEntries(all.filter(([, value]) => value !== undefined));
}

function located(route: Route, params: Arguments, query: Arguments) {
  const { method, path: pattern } = route;
  const path = fillPath(route, params);
  const pairs: string[] = [];
  for (const key of Object.keys(query))
    for (const each of [query[key]].flat()) pairs.push(`${encoded(key)}=${encoded(each)}`);
  const url = pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
  return {
    method,
    url,
    originalUrl: url,
    path,
    route: { path: pattern },
    routeOptions: { url: pattern, method, config: {} },
  };
}
