import { noteCompiler } from '../../../lib/schema/index.js';
import type { ToolsOptions } from '../tool-options.js';

const TOOLS = 'nest-durable-mcp:tools';

/**
 * Offers a controller's handlers to agents as tools. A `@Tool` on a handler overrides these options.
 * A handler with `@Workflow`, `@Resource` or `@Prompt` does not become a tool. Of a handler's several
 * paths, the tool uses the first that has all of its named `@Param`s.
 *
 * @example
 * ```ts
 * @Tools({ except: ['exportCsv'] })
 * @Controller('orders')
 * export class OrdersController {}
 * ```
 */
export function Tools(options: ToolsOptions = {}): ClassDecorator {
  return (type) => {
    noteCompiler();
    Reflect.defineMetadata(TOOLS, { options, prototype: type.prototype }, type);
  };
}

/** The options of the `@Tools` on a class or its nearest base class, and the prototype that has it. */
export function toolsOf(type: object): { options: ToolsOptions; prototype: object } | undefined {
  return Reflect.getMetadata(TOOLS, type);
}
