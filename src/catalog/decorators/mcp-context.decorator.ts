import { mark } from './declarations.js';

/** Gives a tool its `ToolContext`, or a workflow its `WorkflowContext`. The model never sees it. */
export function McpContext(): ParameterDecorator {
  return mark({ kind: 'context' });
}
