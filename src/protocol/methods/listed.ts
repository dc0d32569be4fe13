import { readCursor, toCursor } from '../../../lib/values/cursor.js';
import type { CatalogContent } from '../../catalog/discovery/build-content.js';
import type { CatalogTool } from '../../catalog/catalog-tool.js';
import { propertiesOf } from '../../catalog/parameters/parameter.js';
import { listedInputOf } from '../listed-input.js';
import type { Client, MethodResponse } from './method.js';

/** The revisions that added something to a list's entries, the latest first. */
const [ICONS, META, HINTS] = ['2025-11-25', '2025-06-18', '2025-03-26'];

/** The revision by which a client is listed. */
export function revisionOf({ envelope }: Client): string {
  return [ICONS, META, HINTS].find((each) => envelope.revision >= each) ?? '2024-11-05';
}

/** What a model needs to know of a tool. */
export function describedTool(tool: CatalogTool, revision = HINTS) {
  const { info } = tool;
  const { name, title, description, outputSchema } = info;
  const annotations = {
    readOnlyHint: info.readOnly,
    destructiveHint: info.destructive,
    idempotentHint: info.idempotent,
    openWorldHint: revision >= HINTS ? info.openWorld : undefined,
  };
  const hasHints = Object.values(annotations).some((hint) => hint !== undefined);
  return {
    name,
    title,
    description,
    inputSchema: listedInputOf(tool),
    outputSchema,
    annotations: hasHints ? annotations : undefined,
  };
}

/** A tool as `tools/list` shows it. */
export function listedTool(tool: CatalogTool, revision: string) {
  return { ...describedTool(tool, revision), ...forClient(tool, revision) };
}

function forClient({ options: { icons, meta } }: CatalogTool, revision: string) {
  return {
    ...(icons && revision >= ICONS && { icons }),
    ...(meta && revision >= META && { _meta: meta }),
  };
}

/** Whether a resource is listed as a template. */
export function isTemplate({ template }: CatalogContent): boolean {
  return template!.variables.length > 0;
}

/** A resource, or a template of resources, as its list shows it. */
export function listedResource(entry: CatalogContent, revision: string) {
  const { name, title, description } = entry.info;
  const { uri, mimeType } = entry.options;
  return {
    name,
    title,
    description,
    mimeType,
    [isTemplate(entry) ? 'uriTemplate' : 'uri']: uri,
    ...forClient(entry, revision),
  };
}

/** A prompt as `prompts/list` shows it. */
export function listedPrompt(entry: CatalogContent, revision: string) {
  const { name, title, description, inputSchema } = entry.info;
  const args = Object.entries(propertiesOf(inputSchema)).map(([key, schema]) => ({
    name: key,
    description: schema.description,
    required: inputSchema.required?.includes(key) ?? false,
  }));
  return { name, title, description, arguments: args, ...forClient(entry, revision) };
}

/** One page of a list that is in the order of its names. The cursor is the last name, so no change shifts it. */
export function page<T extends CatalogTool>(
  field: string,
  all: readonly T[],
  show: (entries: readonly T[]) => object[],
  { cursor, size }: { cursor: unknown; size: number },
): MethodResponse {
  const [after] = readCursor(cursor, /^after:([\w-]+)$/);
  if (cursor !== undefined && after === undefined)
    return { fault: { kind: 'invalid_params', message: 'Invalid cursor.' } };
  const rest = after === undefined ? all : all.filter(({ info }) => info.name > after);
  const last = rest.length > size ? rest[size - 1] : undefined;
  const nextCursor = last && toCursor(['after', last.info.name]);
  const shown = show(last ? rest.slice(0, size) : rest);
  return { result: { [field]: shown, ...(nextCursor && { nextCursor }) } };
}
