import type { CatalogTool } from '../catalog/catalog-tool.js';
import { propertiesOf } from '../catalog/parameters/parameter.js';
import { isRecord } from '../options/rules.js';

/**
 * The paths to mask in arguments that were meant for one of `tools`. Where a tool takes secrets, a
 * key that it does not know is masked too, since it may be a secret's, misspelt.
 */
export function sensitiveIn(args: unknown, tools: readonly CatalogTool[]): string[][] {
  const paths = tools.flatMap(({ sensitive }) => sensitive);
  if (paths.length === 0 || tools.length > 1 || !isRecord(args)) return paths;
  const known = propertiesOf(tools[0]!.info.inputSchema);
  const unknown = Object.keys(args).filter((key) => !Object.hasOwn(known, key));
  return unknown.length > 20 ? [[]] : [...paths, ...unknown.map((key) => [key])];
}
