import type { ResourceOptions } from '../content-options.js';
import { declare } from './declarations.js';

/**
 * Offers what a method returns as a resource: text, a `Buffer`, or any JSON. It is guarded and
 * audited as a tool is.
 *
 * @example
 * ```ts
 * @Resource({ uri: 'shop://orders/{id}', description: 'One order', roles: ['clerk'] })
 * find(@Arg('id') id: number) {}
 * ```
 */
export function Resource(options: ResourceOptions): MethodDecorator {
  return declare('resource', options);
}
