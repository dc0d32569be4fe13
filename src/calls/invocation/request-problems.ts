import type { Problem } from '../../../lib/schema/index.js';
import { memoize } from '../../../lib/schema/memoize.js';
import type { CatalogTool } from '../../catalog/catalog-tool.js';
import { isArgument } from '../../catalog/parameters/parameter.js';
import { type PathParameter, pathParameters, segmentsOf, textOf } from '../../host/path-pattern.js';
import type { Arguments } from '../../host/request-view.js';
import type { Place } from '../../host/route-parameters.js';
import { distribute } from './argument-parts.js';

const HEADER_TEXT = /^[\t\x20-\x7e\x80-\xff]*$/;

const hasRestricted = memoize(
  ({ target, parameters }: CatalogTool) =>
    pathParameters(target.route).length > 0 ||
    parameters.filter(isArgument).some(({ place }) => place === 'header'),
);

/** The arguments that no request to a tool's route could carry. No guard was written to meet them. */
export function requestProblems(tool: CatalogTool, args: Arguments): Problem[] {
  const { route } = tool.target;
  if (!route || !hasRestricted(tool)) return [];
  const { params, headers = {} } = distribute(tool, args);
  const problem = (place: Place, key: string, fault: string | undefined): Problem[] => {
    if (!fault) return [];
    const named = tool.parameters
      .filter(isArgument)
      .filter((each) => each.kind === 'named')
      .find((each) => each.place === place && each.key === key);
    const path = named?.name ?? key;
    return [{ path, message: `${path} ${fault}.` }];
  };
  return [
    ...pathParameters(route).flatMap((each) =>
      problem('param', each.key, pathFault(each, params[each.key])),
    ),
    ...Object.entries(headers).flatMap(([key, value]) =>
      problem('header', key, headerFault(value)),
    ),
  ];
}

function pathFault({ required, wildcard, pattern }: PathParameter, value: unknown) {
  if (value === undefined) return required ? 'is required' : undefined;
  const segments = wildcard ? segmentsOf(value) : [textOf(value)];
  // A path may end in a slash.
  if (segments.length > 1 && segments.at(-1) === '') segments.pop();
  if (segments.includes('')) {
    const fault = wildcard
      ? 'must have no empty segment'
      : 'is part of a path, so it must not be empty';
    return required ? fault : `${fault}. To give no value, leave it out`;
  }
  if (segments.includes('.') || segments.includes('..'))
    return 'is part of a path, so it cannot be "." or ".."';
  return pattern && !new RegExp(`^(?:${pattern})$`).test(segments.join('/'))
    ? `must match ${pattern}`
    : undefined;
}

function headerFault(value: unknown): string | undefined {
  if (typeof value !== 'string' || HEADER_TEXT.test(value)) return undefined;
  return 'is a header, so it must be one line of Latin-1 text';
}
