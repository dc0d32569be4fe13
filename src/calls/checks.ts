import { Inject, Injectable } from '@nestjs/common';
import { repair } from '../../lib/schema/index.js';
import { exceeds } from '../../lib/values/measure.js';
import { missingAccess } from '../auth/access.js';
import type { Caller } from '../auth/caller.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { argumentNames } from '../catalog/parameters/input-schema.js';
import { isArgument } from '../catalog/parameters/parameter.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import type { Call } from './call.js';
import type { Arguments } from './host/request-view.js';
import { Invocations } from './invocations.js';
import { Refusal, refuseProblems } from './refusal.js';

/** What a call must pass before its tool runs. Each check throws to refuse. */
@Injectable()
export class Checks {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly invocations: Invocations,
  ) {}

  limits(call: Call): void {
    const { argumentBytes: bytes, depth } = this.settings.limits;
    const excess = exceeds(call.arguments, { bytes, depth });
    if (!excess) return;
    call.arguments = undefined;
    throw new Refusal(
      'invalid',
      excess === 'bytes'
        ? `The arguments are larger than the limit of ${bytes} bytes.`
        : `The arguments nest deeper than the limit of ${depth} levels.`,
    );
  }

  access({ principal }: Caller, tool: CatalogTool): void {
    const missing = missingAccess(principal, tool.info);
    if (missing) throw new Refusal('denied', `Not allowed: ${tool.info.name} needs ${missing}.`);
  }

  /** Gives the arguments that are the method's, in a copy that the app's code may change. */
  repair(call: Call, tool: CatalogTool): Arguments {
    const { value, problems } = repair(tool.info.inputSchema, call.arguments ?? {});
    refuseProblems(problems);
    // JSON that was sent as text has only now got its depth.
    call.arguments = value;
    call.sensitive = tool.sensitive;
    this.limits(call);
    const args = structuredClone(value) as Arguments;
    if (!tool.takesKey) return args;
    call.idempotencyKey ??= (args.idempotencyKey as string | undefined) || undefined;
    const isOwn = tool.parameters
      .filter(isArgument)
      .flatMap(argumentNames)
      .includes('idempotencyKey');
    if (!isOwn) delete args.idempotencyKey;
    return args;
  }

  async guards(call: Call, tool: CatalogTool, args: Arguments): Promise<void> {
    call.stage = 'denied';
    call.invocation = await this.invocations.create(tool, args, call.request.caller);
    if (call.request.from === 'app') return;
    call.guarding = true;
    await call.invocation.guard();
    call.guarding = false;
  }

  /** Validates, and then asks the module's `authorize` about what the method will get. */
  async validateAndAuthorize(call: Call, tool: CatalogTool): Promise<void> {
    call.stage = 'invalid';
    const args = await call.invocation!.validate();
    call.stage = 'denied';
    if (call.request.from !== 'app') await this.authorize(call.request.caller, tool, args);
  }

  /** Whether a caller may still do what was checked earlier. The arguments are not validated again. */
  async again(caller: Caller, tool: CatalogTool, args: Arguments): Promise<void> {
    this.access(caller, tool);
    const invocation = await this.invocations.create(tool, args, caller);
    await invocation.guard();
    await this.authorize(caller, tool, await invocation.rebuild());
  }

  private async authorize(
    { principal }: Caller,
    tool: CatalogTool,
    args: Arguments,
  ): Promise<void> {
    const { authorize } = this.settings;
    const answer: unknown = !authorize || (await authorize(principal, tool.info, args));
    if (answer !== true) {
      throw new Refusal(
        'denied',
        `Not allowed: the app's policy refuses this call to ${tool.info.name}.`,
      );
    }
  }
}
