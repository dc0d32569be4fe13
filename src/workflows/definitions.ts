import { Injectable } from '@nestjs/common';
import { Engine, type WorkflowContext } from '../../lib/engine/index.js';
import { laterCaller } from '../auth/caller.js';
import type { Arguments } from '../calls/host/request-view.js';
import { Invocations } from '../calls/invocations.js';
import type { Shaped } from '../calls/reply.js';
import { Results } from '../calls/results.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { Catalog } from '../catalog/catalog.js';
import { requestUse } from '../calls/host/request-use.js';
import { RunTools } from './run.tools.js';

/** Makes the catalog's workflows known to the engine. */
@Injectable()
export class Definitions {
  constructor(
    private readonly catalog: Catalog,
    private readonly engine: Engine,
    private readonly invocations: Invocations,
    private readonly results: Results,
  ) {}

  private get workflows(): CatalogTool[] {
    return this.catalog.all().filter(({ info }) => info.kind === 'workflow');
  }

  /** Faults that keep a workflow from being resumed. */
  problems(): string[] {
    return this.workflows.flatMap((tool) => {
      const use = requestUse(tool);
      return use ? `${tool.origin}: ${use}, which a run outlives. Use wf.principal.` : [];
    });
  }

  /** Defines every workflow, and tells whether there is any. Without one, the run tools go. */
  define(): boolean {
    const { workflows } = this;
    for (const tool of workflows) {
      this.engine.define({
        name: tool.info.name,
        version: tool.options.version ?? 1,
        execute: (wf, input) => this.execute(tool, wf, input as Arguments),
      });
    }
    if (workflows.length > 0) return true;
    for (const { info, target } of this.catalog.all())
      if (target.type === RunTools) this.catalog.remove(info.name);
    return false;
  }

  // The output is shaped before it is stored, while its classes can still say what to hide.
  private async execute(tool: CatalogTool, wf: WorkflowContext, input: Arguments): Promise<Shaped> {
    const invocation = await this.invocations.create(tool, input, laterCaller(wf.principal));
    const rebuild = () => invocation.rebuild();
    await rebuild();
    return this.results.shape(
      tool,
      await invocation.intercepted(() => invocation.invoke(wf), rebuild),
    );
  }
}
