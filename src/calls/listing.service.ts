import { Inject, Injectable } from '@nestjs/common';
import { nearest } from '../../lib/schema/index.js';
import { memoize } from '../../lib/schema/memoize.js';
import type { Caller } from '../auth/caller.js';
import { loggable } from '../auth/restored.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { ToolCatalog } from '../catalog/registry/tool.catalog.js';
import { clientError } from '../host/explain-error.js';
import { logError } from '../host/log.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { Pipeline } from './pipeline.js';
import { Refusal } from './refusal.js';

const MAX_LISTS = 64;

/** Decides which tools a caller is shown. */
@Injectable()
export class ListingService {
  private readonly listsOf = memoize((_all: object) => new Map<string, CatalogTool[]>());

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly catalog: ToolCatalog,
    private readonly pipeline: Pipeline,
  ) {}

  /** The tools that a caller is shown. */
  async toolsFor(caller: Caller): Promise<readonly CatalogTool[]> {
    const all = this.catalog.all();
    const { authorize, auth } = this.settings;
    if (authorize || auth.listGuards?.length) return this.visible(caller, all);
    // Without the app's own rules, a list depends only on the catalog and the caller's rights.
    const lists = this.listsOf(all);
    const { roles, scopes, mandate } = caller.principal;
    const rights = JSON.stringify([roles, scopes, mandate]);
    const tools = lists.get(rights) ?? (await this.visible(caller, all));
    if (!lists.has(rights) && lists.size >= MAX_LISTS) lists.clear();
    lists.set(rights, tools);
    return tools;
  }

  /** Those of some tools, resources or prompts that a caller may see. */
  visible<T extends CatalogTool>(caller: Caller, all: readonly T[]): Promise<T[]> {
    const exposed = all.filter(({ info }) => info.expose);
    return this.allowed(caller, exposed);
  }

  /** Those that a caller may use, as far as can be told without arguments, exposed or not. */
  async allowed<T extends CatalogTool>(caller: Caller, all: readonly T[]): Promise<T[]> {
    const allowed: T[] = [];
    for (const tool of all) {
      try {
        await this.pipeline.checkCaller('listing', caller, tool);
        allowed.push(tool);
      } catch (error) {
        if (!(error instanceof Refusal) && !clientError(error))
          logError(`${tool.info.name} is left out of the list`, loggable(error, caller.request));
      }
    }
    return allowed;
  }
}

/** What a caller is told of a name that is none of the tools that it is shown. */
export function unknownTool(name: string, shown: readonly CatalogTool[]): string {
  const guess = nearest(
    name,
    shown.map(({ info }) => info.name),
  );
  return `Unknown tool: ${name.slice(0, 128)}.${guess ? ` Did you mean ${guess}?` : ''}`;
}
