import type { Type } from '@nestjs/common';
import type { SchemaSource } from '../../../lib/schema/index.js';
import type { Principal } from '../../../lib/values/principal.js';
import { is, type WorkflowOptions } from '../../extension/index.js';
import { type MemoryOptions, memoryRule } from './memory/memory-options.js';
import { MODEL_RULES, type ModelOptions } from './model/model-options.js';

/** The token of the module's options, once they are checked. */
export const AGENTS_OPTIONS = Symbol.for('nest-durable-mcp:agents');

/** What the name of an agent's workflow begins with. */
export const AGENT_PREFIX = 'agent_';

/** The options of `McpAgentsModule.forRoot`, which are defaults for agents and chains. */
export interface McpAgentsOptions extends ModelOptions {
  /** How often one run may call its model. Default 10. */
  maxTurns?: number;
  /** How many runs may stand above an agent's, each a step of the last. Default 3. */
  maxDepth?: number;
}

/** The options of `@Agent`. */
export interface AgentOptions
  extends
    ModelOptions,
    Pick<McpAgentsOptions, 'maxTurns'>,
    Pick<
      WorkflowOptions,
      'description' | 'title' | 'tags' | 'pinned' | 'roles' | 'scopes' | 'rateLimit' | 'guardrails'
    > {
  /** Default: the class less `Agent`, in snake case. Its workflow is `agent_` and this. */
  name?: string;
  /** The system prompt. */
  instructions?: string;
  /**
   * What it may call: tools and workflows by name, another agent's class, or every tool of a class.
   * An unknown name fails at startup. If the model calls a tool outside this list, or sends
   * malformed arguments, nothing is called and the model is told.
   */
  tools?: readonly (string | Type)[];
  /**
   * Makes the answer JSON that fits a DTO class, a Standard Schema or a JSON Schema. A reply that
   * does not fit gets one more turn.
   */
  output?: SchemaSource;
  /** Lets a call name a thread, whose earlier messages the model is given. */
  memory?: boolean | MemoryOptions;
  /** Puts it on the endpoint. It needs `roles`. */
  expose?: boolean;
}

/** An agent's class may have this method, to add to its instructions before each turn. */
export interface AgentInstructions {
  instructions(principal: Principal): string | Promise<string>;
}

/** The rule for the module's options. */
export const moduleRule = is.shape({ ...MODEL_RULES, maxTurns: is.count, maxDepth: is.count });

/** The rule for an agent's options. The catalog checks those that a workflow has too. */
export const agentRule = is.shape(
  {
    ...MODEL_RULES,
    name: is.text,
    instructions: is.text,
    maxTurns: is.count,
    tools: is.list(
      is.must(
        "a tool's name or a class (an import in a circle gives undefined)",
        (value) => typeof value === 'function' || is.isText(value),
      ),
    ),
    memory: is.or(true, is.or(false, memoryRule)),
    description: is.anything,
    title: is.anything,
    tags: is.anything,
    pinned: is.anything,
    roles: is.anything,
    scopes: is.anything,
    rateLimit: is.anything,
    guardrails: is.anything,
    output: is.must('one schema, such as a DTO class', (value) => !Array.isArray(value)),
    expose: is.anything,
  },
  ['description'],
);
