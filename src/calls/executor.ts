import { Inject, Injectable } from '@nestjs/common';
import { parseDuration } from '../../lib/values/duration.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { contextOf } from './call-context.js';
import type { Call } from './call.js';
import { Checks } from './checks.js';
import { resolveAll } from './host/host-container.js';
import { gather } from './host/request-view.js';
import { runInterceptors } from './host/run-interceptors.js';
import { Refusal } from './refusal.js';
import { isStockSerializer, Results } from './results.js';
import { type Ending, RUN_LAUNCHER, type RunLauncher } from './run-launcher.js';

/** Does the work of a call that has passed its checks, inside the app's interceptors. */
@Injectable()
export class Executor {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(RUN_LAUNCHER) private readonly runs: RunLauncher,
    private readonly checks: Checks,
    private readonly results: Results,
  ) {}

  async execute(call: Call, tool: CatalogTool): Promise<Ending> {
    const invocation = call.invocation!;
    const interceptors = await resolveAll(invocation.enhancers.interceptors, invocation.scope);
    const active = interceptors.filter((each) => !isStockSerializer(each));
    const checked = active.length > 0 ? JSON.stringify(invocation.parts()) : undefined;
    let launched: Ending | undefined;

    call.stage = 'error';
    const result = await runInterceptors(active, invocation.context, async () => {
      // As on a route, an interceptor may change the arguments. They are then checked again.
      if (checked && checked !== JSON.stringify(invocation.parts())) {
        await this.checks.validateAndAuthorize(call, tool);
        call.stage = 'error';
      }
      if (tool.info.kind === 'tool')
        return this.inTime(call, tool, invocation.invoke(contextOf(call)));
      launched = await this.runs.launch(call, gather(tool, invocation.parts()));
      return launched.reply.structuredContent;
    });
    return launched ?? { outcome: 'ok', reply: this.results.reply(tool, result, interceptors) };
  }

  private inTime(call: Call, tool: CatalogTool, work: Promise<unknown>): Promise<unknown> {
    const timeout = parseDuration(tool.options.timeout ?? this.settings.limits.timeout);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        const caution = tool.info.readOnly
          ? ''
          : ' It may still take effect, so check before you repeat it.';
        const refusal = new Refusal(
          'timeout',
          `${tool.info.name} did not finish within ${timeout} ms.${caution}`,
        );
        reject(refusal);
        call.abortController.abort(refusal);
      }, timeout);
      work.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}
