import { Inject, Injectable } from '@nestjs/common';
import { GuardrailError } from '../../../lib/guardrails/guardrail.js';
import { memoize } from '../../../lib/schema/memoize.js';
import type { Caller } from '../../auth/caller.js';
import { loggable } from '../../auth/restored.js';
import type { CatalogTool } from '../../catalog/catalog-tool.js';
import { HostContainer } from '../../host/host-container.js';
import { logError } from '../../host/log.js';
import type { GuardrailCall, GuardrailsOptions } from '../../options/control-options.js';
import { SETTINGS, type Settings } from '../../options/settings.js';
import { Refusal } from '../refusal.js';

type Direction = GuardrailCall['direction'];

/** The call whose value the guardrails are to check. */
export interface GuardedCall {
  /** A call's id, or a run's. */
  id: string;
  tool: CatalogTool;
  request: { caller: Caller };
}

/** Runs the module's guardrails and then a tool's own. */
@Injectable()
export class GuardrailRunner {
  private readonly resolvers = memoize(async ({ input, output }: GuardrailsOptions) => ({
    input: await this.container.ofEach(input),
    output: await this.container.ofEach(output),
  }));

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly container: HostContainer,
  ) {}

  /** Whether the module or the tool has any. */
  hasAny(direction: Direction, tool?: CatalogTool): boolean {
    return this.optionsOf(tool).some((options) => options[direction]?.length);
  }

  /** Builds those of the module and of a tool. Rejects if one cannot be built. */
  async resolve(tool?: CatalogTool): Promise<void> {
    await Promise.all(this.optionsOf(tool).map(this.resolvers));
  }

  /** Gives the value as the last guardrail has left it. Throws at the first that refuses or crashes. */
  check(direction: Direction, value: unknown, call: GuardedCall): Promise<unknown> {
    return this.run(this.optionsOf(call.tool), direction, value, call);
  }

  /** The same with the tool's own alone, for a value that the module's have passed. */
  checkOwn(direction: Direction, value: unknown, call: GuardedCall): Promise<unknown> {
    return this.run(this.optionsOf(call.tool).slice(1), direction, value, call);
  }

  private async run(
    all: GuardrailsOptions[],
    direction: Direction,
    value: unknown,
    { id: callId, tool, request: { caller } }: GuardedCall,
  ): Promise<unknown> {
    if (!all.some((options) => options[direction]?.length)) return value;
    const resolvers = (await Promise.all(all.map(this.resolvers))).flatMap(
      (each) => each[direction],
    );
    const scope = this.container.scopeOf(caller.request);
    const call = { tool: tool.info, principal: caller.principal, callId, direction };
    try {
      // A copy, so that one that changes its argument in place is heeded as one that gives another.
      let current = structuredClone(value);
      for (const resolve of resolvers) {
        const replacement: unknown = await (await resolve(scope)).check(current, call);
        if (replacement !== undefined) current = replacement;
      }
      return current;
    } catch (error) {
      if (error instanceof GuardrailError) throw new Refusal('blocked', error.message);
      logError(`A guardrail failed on call ${callId}`, loggable(error, caller.request));
      throw new Refusal(
        'blocked',
        `A guardrail failed with an internal error. The call id is ${callId}.`,
      );
    }
  }

  private optionsOf(tool?: CatalogTool): GuardrailsOptions[] {
    const own = tool?.options.guardrails;
    return own ? [this.settings.guardrails, own] : [this.settings.guardrails];
  }
}
