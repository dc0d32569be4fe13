import { repair } from '../../lib/schema/index.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { isRecord } from '../options/rules.js';

/**
 * The paths to mask in arguments as they were sent. Where they do not fit a tool that takes secrets,
 * every value is masked, since any may be a secret under a wrong key.
 */
export function sensitiveIn(args: unknown, tool: CatalogTool): string[][] {
  const { sensitive, info } = tool;
  if (sensitive.length === 0 || repair(info.inputSchema, args ?? {}).problems.length === 0)
    return sensitive;
  const keys = isRecord(args) ? Object.keys(args) : [];
  return keys.length > 0 && keys.length <= 100 ? keys.map((key) => [key]) : [[]];
}
