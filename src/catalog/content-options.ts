import type { ToolContext } from './tool-context.js';
import type { ToolOptions } from './tool-options.js';

// Declared as a method, so that a function may say what its `this` is.
type Completer = {
  complete(value: string, context: ToolContext): readonly string[] | Promise<readonly string[]>;
}['complete'];

/** The options of `@Prompt`. */
export interface PromptOptions extends Pick<
  ToolOptions,
  | 'description'
  | 'name'
  | 'title'
  | 'icons'
  | 'meta'
  | 'tags'
  | 'roles'
  | 'scopes'
  | 'input'
  | 'timeout'
  | 'rateLimit'
  | 'guardrails'
  | 'skip'
  | 'interceptors'
  | 'connection'
> {
  /**
   * Suggestions for an argument while it is typed: a list to choose from, or a function whose `this`
   * is the provider. An enum needs none.
   */
  complete?: Record<string, readonly string[] | Completer>;
}

/** The options of `@Resource`. */
export interface ResourceOptions extends PromptOptions {
  /**
   * A URI, or a template such as `shop://orders/{id}` whose variables are the method's arguments.
   * Two variables need a `/` between them, and those of a query must be optional. A URI of more than
   * 2,048 characters matches no template.
   */
  uri: string;
  mimeType?: string;
}
