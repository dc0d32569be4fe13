import type { ToolInfo } from '../options/tool-info.js';

/** A tool as `tools/list` shows it. */
export function listedTool(info: ToolInfo) {
  const { name, title, description, inputSchema, outputSchema } = info;
  const annotations = {
    readOnlyHint: info.readOnly,
    destructiveHint: info.destructive,
    idempotentHint: info.idempotent,
  };
  const hasHints = Object.values(annotations).some((hint) => hint !== undefined);
  return {
    name,
    title,
    description,
    inputSchema,
    outputSchema,
    annotations: hasHints ? annotations : undefined,
  };
}
