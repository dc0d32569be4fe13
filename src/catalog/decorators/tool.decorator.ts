import type { ToolOptions } from '../tool-options.js';
import { declare } from './declarations.js';

/**
 * Offers a method of a provider, or a controller's handler, to agents as a tool.
 *
 * @example
 * ```ts
 * @Tool({ description: 'Refund an order', roles: ['manager'] })
 * refund(@Arg('id') id: number, dto: RefundDto) {}
 * ```
 */
export function Tool(options: ToolOptions): MethodDecorator {
  return declare('tool', options);
}
