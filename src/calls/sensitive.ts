import { repair } from '../../lib/schema/index.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { isRecord } from '../options/rules.js';

const MAX_KEYS = 100;

/**
 * The paths to mask in arguments as they were sent. Where they do not fit a tool that takes secrets,
 * every value is masked, since any may be a secret under a wrong key.
 */
export function sensitiveIn(args: unknown, tool: CatalogTool): string[][] {
  const { sensitive, info } = tool;
  if (sensitive.length === 0 || repair(info.inputSchema, args ?? {}).problems.length === 0)
    return sensitive;
  const paths = everythingIn(args);
  return paths.length > 0 ? paths : [[]];
}

/** The paths that mask all of a value. The names of a few keys are left to be seen. */
export function everythingIn(value: unknown): string[][] {
  const keys = isRecord(value) ? Object.keys(value) : undefined;
  return keys && keys.length <= MAX_KEYS ? keys.map((key) => [key]) : [[]];
}
