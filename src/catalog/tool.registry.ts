import { Inject, Injectable } from '@nestjs/common';
import { McpConfigurationError } from '../options/configuration-error.js';
import * as is from '../options/rules.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import type { ToolInfo } from '../options/tool-info.js';
import { buildTool, collecting } from './build-tool.js';
import type { CatalogTool, Handler } from './catalog-tool.js';
import { Catalog } from './catalog.js';
import type { Parameter } from './parameters/parameter.js';
import { fieldsParameter } from './parameters/read-parameters.js';
import type { ToolDefinition } from './tool-options.js';
import { OPTION_RULES } from './tool-rules.js';

const NO_INPUT = { type: 'object', properties: {} };

/**
 * Lists the tools, and adds or removes some in code. What is registered is known to this process
 * alone, so every replica has to register it.
 *
 * @example
 * ```ts
 * registry.register({
 *   name: 'greet',
 *   description: 'Greet someone',
 *   roles: '*',
 *   input: z.object({ name: z.string() }),
 *   handler: ({ name }) => `Hello, ${name}`,
 * });
 * ```
 */
@Injectable()
export class ToolRegistry {
  /** @internal */
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly catalog: Catalog,
  ) {}

  /** Adds a tool. Throws an `McpConfigurationError` that lists its faults. */
  register<Args = Record<string, unknown>>(definition: ToolDefinition<Args>): ToolInfo {
    const { handler, ...options } = definition as ToolDefinition;
    const origin = `ToolRegistry.register('${options.name}')`;
    const problems = [...OPTION_RULES.tool(options, ''), ...is.callback(handler, 'handler')];
    if (options.name === undefined) problems.push('name is required.');
    const tool = problems.length === 0 && this.build(origin, options, handler as Handler, problems);
    if (tool && problems.length === 0) problems.push(...this.catalog.add(tool));
    if (tool && problems.length === 0) return tool.info;
    throw new McpConfigurationError(problems.map((problem) => `${origin}: ${problem}`));
  }

  /** Removes a tool, and tells whether there was one. */
  unregister(name: string): boolean {
    return this.catalog.remove(name);
  }

  get(name: string): ToolInfo | undefined {
    return this.catalog.get(name)?.info;
  }

  /** Every tool, whoever may call it, in the order of their names. */
  all(): ToolInfo[] {
    return this.catalog.all().map((tool) => tool.info);
  }

  private build(
    origin: string,
    options: Omit<ToolDefinition, 'handler'>,
    handler: Handler,
    problems: string[],
  ): CatalogTool {
    const args = collecting(problems, 'input: ', () =>
      fieldsParameter(0, options.input ?? NO_INPUT),
    );
    const parameters: Parameter[] = [...(args ? [args] : []), { kind: 'context', index: 1 }];
    const target = { type: ToolRegistry, handler, key: 'handler' };
    const blueprint = {
      kind: 'tool',
      name: options.name,
      origin,
      options,
      target,
      parameters,
    } as const;
    return buildTool(blueprint, this.settings, problems);
  }
}
