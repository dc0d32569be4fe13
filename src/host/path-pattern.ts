import { memoize } from '../../lib/schema/memoize.js';
import type { Route } from './target.js';

/** A parameter in a route's pattern. */
export interface PathParameter {
  key: string;
  required: boolean;
  /** How a wildcard's handler gets its segments: Express gives a list, and Fastify one text. */
  wildcard?: 'list' | 'text';
  /** The regular expression that Fastify's `:id(^\d+$)` names. */
  pattern?: string;
}

/** Literal text, a parameter, or an optional group in braces. */
type Part = string | PathParameter | Part[];

const TOKEN =
  /\\(?<escaped>.)|:(?<colon>:)|(?<sign>[:*])(?<key>[\w$]+)(?:\((?<pattern>(?:[^()]|\([^()]*\))*)\))?(?<mark>\?)?|./g;

const parse = memoize(({ path }: Pick<Route, 'path'>) => {
  const parameters: PathParameter[] = [];
  const root: Part[] = [];
  const groups: Part[][] = [];
  for (const { 0: token, groups: found = {} } of path.matchAll(TOKEN)) {
    const { escaped, colon, sign, key, pattern, mark } = found;
    const current = groups.at(-1) ?? root;
    if (token === '{') {
      const group: Part[] = [];
      current.push(group);
      groups.push(group);
    } else if (token === '}') groups.pop();
    else if (key === undefined && token !== '*') {
      const before = typeof current.at(-1) === 'string' ? (current.pop() as string) : '';
      current.push(before + (escaped ?? colon ?? token));
    } else {
      const parameter: PathParameter =
        key === undefined
          ? { key: '*', required: false, wildcard: 'text' }
          : { key, pattern, required: groups.length === 0 && !mark };
      if (sign === '*') parameter.wildcard = 'list';
      parameters.push(parameter);
      current.push(parameter);
    }
  }
  return { root, parameters };
});

/** The parameters in a route's pattern. */
export function pathParameters(route: Pick<Route, 'path'> | undefined): PathParameter[] {
  return route ? parse(route).parameters : [];
}

/** The segments of a wildcard, whether they were given as a list or as one text. */
export function segmentsOf(value: unknown): string[] {
  return [value].flat().flatMap((each) => String(each).split('/'));
}

/** The path of a request that gives a route these parameters. */
export function fillPath(route: Route, params: Record<string, unknown>): string {
  const isGiven = (part: Part) =>
    typeof part === 'string' || Array.isArray(part) || params[part.key] !== undefined;
  const fill = (part: Part): string => {
    if (typeof part === 'string') return part;
    if (Array.isArray(part)) {
      const isFixed = part.every((each) => typeof each === 'string');
      return !isFixed && part.every(isGiven) ? part.map(fill).join('') : '';
    }
    const value = params[part.key];
    if (value === undefined) return '';
    return (part.wildcard ? segmentsOf(value) : [value]).map(encoded).join('/');
  };
  return parse(route).root.map(fill).join('');
}

/** A value as a URL carries it, before encoding. */
export function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(',');
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}

/** A value as a part of a URL. */
export function encoded(value: unknown): string {
  // The round trip through UTF-8 replaces a lone surrogate, on which encodeURIComponent throws.
  return encodeURIComponent(Buffer.from(textOf(value)).toString());
}
