import { Inject, Injectable } from '@nestjs/common';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { contextOf } from './call-context.js';
import type { Call } from './call.js';
import { Checks } from './checks.js';
import { gather } from './host/request-view.js';
import { Results } from './results.js';
import { type Ending, RUN_LAUNCHER, type RunLauncher } from './run-launcher.js';

/** Does the work of a call that has passed its checks: calls the method, or starts a run. */
@Injectable()
export class Executor {
  constructor(
    @Inject(RUN_LAUNCHER) private readonly runs: RunLauncher,
    private readonly checks: Checks,
    private readonly results: Results,
  ) {}

  async execute(call: Call, tool: CatalogTool): Promise<Ending> {
    const invocation = call.invocation!;
    call.checkTime();
    if (tool.info.kind === 'workflow')
      return this.runs.launch(call, gather(tool, invocation.parts()));

    call.stage = 'error';
    const work = async () => {
      if (!tool.info.readOnly && !tool.info.idempotent) await call.request.begin?.();
      call.checkTime();
      call.stage = 'error';
      return invocation.invoke(contextOf(call));
    };
    const intercepted = await invocation.intercepted(work, () =>
      this.checks.validateAndAuthorize(call, tool),
    );
    return { outcome: 'ok', ...this.results.reply(tool, intercepted) };
  }
}
