import { Inject, Injectable } from '@nestjs/common';
import { Engine, type EngineError, type RunContext } from '../../lib/engine/index.js';
import { Restorer } from '../auth/restorer.js';
import { explainError } from '../calls/host/explain-error.js';
import { requestUse } from '../calls/host/request-use.js';
import type { Arguments } from '../calls/host/request-view.js';
import { Invocations } from '../calls/invocations.js';
import type { Shaped } from '../calls/reply.js';
import { Results } from '../calls/results.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { Catalog } from '../catalog/catalog.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { createContext } from './create-context.js';
import { RunCaller } from './run-caller.js';
import { RunTools } from './run.tools.js';
import { StepCalls } from './step-calls.js';

/** Makes the catalog's workflows known to the engine. */
@Injectable()
export class Definitions {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly catalog: Catalog,
    private readonly engine: Engine,
    private readonly restorer: Restorer,
    private readonly invocations: Invocations,
    private readonly calls: StepCalls,
    private readonly results: Results,
  ) {}

  private get workflows(): CatalogTool[] {
    return this.catalog.all().filter(({ info }) => info.kind === 'workflow');
  }

  /** Faults that keep a workflow from being resumed. */
  problems(): string[] {
    if (this.settings.auth.restore) return [];
    return this.workflows.flatMap((tool) => {
      const use = requestUse(tool);
      return use
        ? `${tool.origin}: ${use}, which a run outlives. Set auth.restore, or use wf.principal.`
        : [];
    });
  }

  /** Defines every workflow, and tells whether there is any. Without one, the run tools go. */
  define(): boolean {
    const { workflows } = this;
    for (const tool of workflows) {
      this.engine.define({
        name: tool.info.name,
        version: tool.options.version ?? 1,
        execute: (run, input) => this.execute(tool, run, input as Arguments),
      });
    }
    if (workflows.length > 0) return true;
    for (const { info, target } of this.catalog.all())
      if (target.type === RunTools) this.catalog.remove(info.name);
    return false;
  }

  private async execute(tool: CatalogTool, run: RunContext, input: Arguments): Promise<Shaped> {
    const caller = new RunCaller(run, tool.info, this.restorer);
    // A run whose caller has lost access is stopped, but is still replayed so that it can be undone.
    await caller
      .refresh()
      .catch((error: EngineError) => (error.traits.postponed ? run.postpone() : undefined));
    const invocation = await this.invocations.create(tool, input, caller.current);
    const { enhancers, scope } = invocation;
    run.present({
      publicMessage: async (error) =>
        (await explainError(error, enhancers.filters, scope))?.message,
      show: (value) => this.results.report(tool, value),
    });
    const rebuild = () => invocation.rebuild();
    await rebuild();
    const work = () =>
      invocation.invoke(createContext(run, caller, this.calls)).finally(run.returned);
    // The output is shaped before it is stored, while its classes can still say what to hide.
    return this.results.shape(tool, await invocation.intercepted(work, rebuild));
  }
}
