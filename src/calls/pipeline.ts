import { Inject, Injectable } from '@nestjs/common';
import type { Principal } from '../../lib/values/principal.js';
import type { Caller } from '../auth/caller.js';
import { isOwnCredential, isSystem } from '../auth/principal.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { MiddlewareRunner } from '../host/middleware/middleware.runner.js';
import { inside, type Passage } from '../host/middleware/passage.js';
import type { Arguments } from '../host/request-view.js';
import type { Strictness } from '../host/run-guards.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import type { Call, CallRequest, CheckedCall, Origin } from './call.js';
import { confirm } from './elicitation/elicit.js';
import { inStage, StageError } from './failure.js';
import { InvocationFactory } from './invocation/invocation.factory.js';
import type { Invocation } from './invocation/invocation.js';
import { applyPins } from './invocation/pinned-arguments.js';
import { withoutBytes } from './invocation/uploaded-files.js';
import { Refusal } from './refusal.js';
import { AccessChecker } from './stages/access.checker.js';
import { ArgumentChecker } from './stages/argument.checker.js';
import { requireMandate } from './stages/mandate.js';
import { RateLimiter } from './stages/rate.limiter.js';
import { takeKey } from './stages/take-key.js';

/**
 * X: taken. _: not taken. P: judges people, so it is taken by all but a system principal.
 * R: as P, and only with `auth.restore`, without which a guard has no request.
 */
const [X, _, P, R] = ['yes', 'no', 'people', 'restore'] as const;

/** The columns of the table. */
const ORIGINS: Origin[] = [
  'client',
  'trial',
  'run',
  'app',
  'agent',
  'approved',
  'preview',
  'resume',
  'retry',
  'owner',
  'reader',
  'subscription',
  'listing',
];

/**
 * Every stage in its order, and the origins that take it. `Pipeline` runs those down to `confirm`,
 * and `CallExecutor` the rest. A new check is a row here, and a line in `Pipeline`. Without
 * `validate`, arguments that were validated earlier are only transformed again. `throttlers` and
 * `signIn` say whether a 429 and a 401 from middleware or a guard refuse the call.
 */
// prettier-ignore
const STAGES = {
  //                 client trial run app agent approved preview resume retry owner reader subscription listing
  rateLimit:        [X,     X,    X,  _,  _,    _,       _,      _,     _,    _,    _,     _,           _],
  size:             [X,     X,    X,  X,  X,    _,       _,      _,     _,    _,    _,     _,           _],
  exposed:          [X,     _,    _,  _,  _,    _,       _,      _,     X,    _,    _,     _,           _],
  mandate:          [X,     X,    X,  X,  X,    X,       X,      X,     X,    X,    X,     X,           X],
  roles:            [X,     X,    X,  _,  X,    _,       _,      _,     X,    X,    X,     X,           X],
  toolRateLimit:    [X,     X,    X,  _,  _,    _,       _,      _,     X,    _,    _,     _,           _],
  listGuards:       [_,     _,    _,  _,  _,    _,       _,      _,     _,    _,    P,     _,           P],
  authorizeList:    [_,     _,    _,  _,  _,    _,       _,      _,     _,    _,    _,     _,           X],
  repair:           [X,     X,    X,  X,  X,    _,       _,      _,     _,    _,    _,     X,           _],
  inputGuardrails:  [X,     X,    X,  X,  X,    _,       _,      _,     _,    _,    _,     _,           _],
  middleware:       [P,     P,    P,  _,  R,    R,       R,      R,     P,    P,    _,     P,           _],
  globalGuards:     [P,     P,    P,  _,  R,    R,       R,      R,     P,    P,    _,     P,           _],
  guards:           [P,     P,    P,  _,  P,    R,       R,      R,     P,    P,    _,     P,           _],
  throttlers:       [X,     X,    X,  _,  _,    X,       _,      _,     X,    _,    _,     _,           _],
  signIn:           [X,     X,    X,  _,  _,    X,       X,      _,     X,    X,    _,     X,           _],
  validate:         [X,     X,    X,  X,  X,    _,       _,      _,     _,    _,    _,     _,           _],
  authorize:        [X,     X,    X,  _,  X,    X,       X,      X,     X,    X,    X,     X,           _],
  conceal:          [X,     X,    X,  _,  _,    _,       _,      X,     X,    X,    X,     _,           _],
  tasks:            [X,     _,    _,  _,  _,    _,       _,      _,     _,    _,    _,     _,           _],
  confirm:          [X,     X,    X,  _,  _,    _,       _,      _,     _,    _,    _,     _,           _],
  startRun:         [X,     X,    X,  X,  X,    _,       _,      _,     _,    _,    _,     _,           _],
  deduplicate:      [X,     X,    X,  _,  _,    _,       _,      _,     _,    _,    _,     _,           _],
  outputGuardrails: [X,     X,    X,  _,  _,    _,       _,      _,     _,    _,    _,     _,           _],
  showRun:          [X,     X,    _,  _,  _,    _,       _,      _,     _,    _,    _,     _,           _],
  fitReply:         [X,     _,    _,  _,  _,    _,       _,      _,     _,    _,    _,     _,           _],
};

type Stage = keyof typeof STAGES;

/** Runs the checks that stand between a caller and a tool. Each throws to refuse. */
@Injectable()
export class Pipeline {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly rateLimits: RateLimiter,
    private readonly access: AccessChecker,
    private readonly args: ArgumentChecker,
    private readonly invocations: InvocationFactory,
    private readonly middleware: MiddlewareRunner,
  ) {}

  /** Whether a call takes a stage. */
  takes(
    { origin, caller }: { origin: Origin; caller: Pick<Caller, 'principal'> },
    stage: Stage,
  ): boolean {
    const cell = STAGES[stage][ORIGINS.indexOf(origin)];
    if (cell === X || cell === _) return cell === X;
    return !isSystem(caller.principal) && (cell === P || Boolean(this.settings.auth.restore));
  }

  /** Takes a call through its stages. Gives nothing if its caller has no tool of that name. */
  async check(call: Call): Promise<CheckedCall | undefined> {
    const { request, tool } = call;
    const { origin, caller } = request;
    const takes = (stage: Stage) => this.takes(request, stage);

    const excess = takes('size') && this.args.receive(call);
    if (takes('rateLimit')) await this.rateLimits.take(request, tool);
    if (excess) throw excess;
    if (request.refusal) throw request.refusal;
    if (!tool || (takes('exposed') && !tool.info.expose)) return undefined;
    await this.checkCaller(origin, caller, tool);

    const checked = await this.checkArguments(call, tool).catch(async (error: unknown) => {
      // Whoever is not listed a tool must learn nothing of its arguments.
      if (takes('conceal') && isAboutArguments(error))
        await this.checkCaller('listing', caller, tool);
      throw error;
    });
    if (takes('tasks')) this.access.tasks(request, tool);
    const resuming = call.questions.resume(caller.principal, request.name, checked.arguments);
    if (resuming) await resuming;
    if (takes('confirm') && tool.options.confirm)
      await inside(call.passage, () => confirm(checked, this.settings.redact));
    return checked;
  }

  /** The stages that need no arguments. A listing takes no others. */
  async checkCaller(origin: Origin, caller: Caller, tool: CatalogTool): Promise<void> {
    const takes = (stage: Stage) => this.takes({ origin, caller }, stage);
    this.checkRights(origin, caller.principal, tool);
    const counting = takes('toolRateLimit') && this.rateLimits.takeFor(caller, tool);
    if (counting) await counting;
    if (takes('listGuards')) await this.access.listGuards(caller, tool);
    if (takes('authorizeList')) await this.access.authorize(caller, tool);
  }

  /** The stages that need only a principal's rights, and run none of the app's code. */
  checkRights(origin: Origin, principal: Principal, tool: CatalogTool): void {
    const takes = (stage: Stage) => this.takes({ origin, caller: { principal } }, stage);
    if (principal.mandate && takes('mandate')) requireMandate(principal, tool);
    if (takes('roles')) this.access.roles(principal, tool);
  }

  private async checkArguments(call: Call, tool: CatalogTool): Promise<CheckedCall> {
    const { request } = call;
    const takes = (stage: Stage) => this.takes(request, stage);
    let args = (request.arguments ?? {}) as Arguments;
    let repairs: string[] = [];
    if (takes('repair')) ({ args, remarks: repairs } = this.args.repair(call, tool, args));
    const screening = takes('inputGuardrails') && this.args.screen(call, tool, args);
    if (screening) args = await screening;
    call.audit.note({ arguments: withoutBytes(tool, args), sensitive: tool.sensitive });

    const { own, idempotencyKey, remarks } = takeKey(request, tool, args);
    remarks.push(...repairs);
    const invocation = await this.invocations.create(tool, own, request.caller);
    const guards = {
      global: takes('globalGuards'),
      throttlers: takes('throttlers'),
      signIn: takes('signIn'),
    };
    const passing = takes('middleware') && this.passMiddleware(request, invocation, guards);
    if (passing) call.passage = await inStage('guards', invocation, passing);
    const found = { tool, arguments: args, idempotencyKey, invocation, remarks };
    const checked = Object.assign(call, found);
    await inside(call.passage, async () => {
      if (takes('guards')) await inStage('guards', invocation, invocation.guard(guards));
      await this.checkValues(checked);
    });
    return checked;
  }

  private passMiddleware(
    { caller }: CallRequest,
    { tool, request, context }: Invocation,
    { throttlers, signIn }: Strictness,
  ): Promise<Passage> | undefined {
    const { target, options } = tool;
    const { locals } = context.getArgByIndex<{ locals: object }>(1);
    const keepsUser = isOwnCredential(caller.principal);
    const { skip } = options;
    return this.middleware.passRoute({
      request,
      target,
      skip,
      locals,
      throttlers,
      signIn,
      keepsUser,
    });
  }

  /** The stages that judge what the method will get. They run again if an interceptor changes it. */
  async checkValues({ request, tool, invocation }: CheckedCall): Promise<void> {
    const { caller, pins } = request;
    const validates = this.takes(request, 'validate');
    // The app's pipes may be costly, and no method is going to get the values.
    if (!validates && !pins && !this.settings.authorize) return;
    const binding = validates ? invocation.validate() : invocation.rebuild();
    const values = await inStage(pins ? 'pins' : 'validate', invocation, binding);
    if (pins) applyPins(invocation, pins);
    if (this.settings.authorize && this.takes(request, 'authorize'))
      await inStage('authorize', invocation, this.access.authorize(caller, tool, values));
  }
}

function isAboutArguments(error: unknown): boolean {
  return error instanceof StageError ? error.stage === 'validate' : error instanceof Refusal;
}
