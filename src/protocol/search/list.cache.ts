import type { CatalogTool } from '../../catalog/catalog-tool.js';

// Callers with the same rights see the same tools, so a few lists serve most of them.
const RECENT_LISTS = 16;

/** Makes something of a list of tools, and gives it again for the same tools, if they came lately. */
export class ListCache<T> {
  private recent: { tools: readonly CatalogTool[]; made: T }[] = [];

  constructor(private readonly make: (tools: readonly CatalogTool[]) => T) {}

  get(tools: readonly CatalogTool[]): T {
    const [latest] = this.recent;
    if (latest?.tools === tools) return latest.made;
    const known = this.recent.find(
      (list) =>
        list.tools.length === tools.length &&
        list.tools.every((tool, index) => tool === tools[index]),
    );
    const list = known ?? { tools, made: this.make(tools) };
    this.recent = [list, ...this.recent.filter((each) => each !== list)].slice(0, RECENT_LISTS);
    return list.made;
  }
}
