import type { PromptOptions } from '../content-options.js';
import { declare } from './declarations.js';

/**
 * Offers what a method returns as a prompt: text, a `ToolResult`, or a list of `{ role, content }`.
 * It is guarded and audited as a tool is.
 *
 * @example
 * ```ts
 * @Prompt({ description: 'Draft an apology', roles: ['clerk'] })
 * apology(@Arg('orderId') orderId: number) {
 *   return `Apologise for the delay of order ${orderId}.`;
 * }
 * ```
 */
export function Prompt(options: PromptOptions): MethodDecorator {
  return declare('prompt', options);
}
