import type { ArgOptions } from '../arg-options.js';
import { mark } from './declarations.js';

/**
 * Makes a parameter one named argument. Beside `@Param`, `@Query` or `@Body`, it describes theirs.
 * A wildcard in a route's path takes a list of segments, or text with slashes. A path argument that
 * is empty, `.` or `..` is refused before any guard runs.
 *
 * @example
 * ```ts
 * search(@Arg('text') text: string, @Arg('limit', { type: 'integer', maximum: 50 }) limit = 20) {}
 * ```
 */
export function Arg(name: string, options: ArgOptions = {}): ParameterDecorator {
  return mark({ kind: 'arg', name, options });
}
