import type { ArgOptions } from '../arg-options.js';
import { mark } from './declarations.js';

/**
 * Makes a parameter one named argument. Beside `@Param`, `@Query` or `@Body`, it describes theirs.
 * A wildcard in a route's path takes a list of segments, or text with slashes. The handler gets
 * a list on Express and text on Fastify. A path argument that is empty, `.` or `..` is refused before
 * any guard runs.
 *
 * Beside `@Headers('name')`, it lets the model set that header for the handler and its guards.
 * Without it, the header comes from the request to the endpoint.
 *
 * @example
 * ```ts
 * search(@Arg('text') text: string, @Arg('limit', { type: 'integer', maximum: 50 }) limit = 20) {}
 * ```
 */
export function Arg(name: string, options: ArgOptions = {}): ParameterDecorator {
  return mark({ kind: 'arg', name, options });
}
