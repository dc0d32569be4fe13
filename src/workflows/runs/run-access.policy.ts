import { ForbiddenException, Inject, Injectable } from '@nestjs/common';
import {
  INPUT_ONLY,
  Engine,
  EngineError,
  isResultLost,
  type RunSnapshot,
} from '../../../lib/engine/index.js';
import { grantedOf, type Principal } from '../../../lib/values/principal.js';
import { hasLostRights, missingAccess } from '../../auth/access.js';
import type { Caller } from '../../auth/caller.js';
import { CallerRestorer } from '../../auth/caller.restorer.js';
import { GrantRegistry } from '../../auth/grant.registry.js';
import { covers } from '../../auth/mandate.js';
import { isSamePerson } from '../../auth/principal.js';
import type { Origin } from '../../calls/call.js';
import { DryRunService } from '../../calls/dry-run.service.js';
import { Refusal } from '../../calls/refusal.js';
import { refuseAnonymous } from '../../calls/stages/access.checker.js';
import type { CatalogTool } from '../../catalog/catalog-tool.js';
import { ToolCatalog } from '../../catalog/registry/tool.catalog.js';
import { SETTINGS, type Settings } from '../../options/settings.js';
import type { Approval } from '../approvals/approval.js';

/** Who wants something of a run. */
export type RunActor =
  /** The app's own code, which is trusted. */
  | { kind: 'app' }
  /** A caller of the run tools, who has only their own runs. */
  | { kind: 'owner'; caller: Caller }
  /** A person in the console, who has the runs of their tenant. */
  | { kind: 'operator'; caller: Caller };

/**
 * How an owner stands to a run's workflow now. `open`: they could call it with the run's input.
 * `hidden`: only because it is not exposed could they not. `closed`: they lack the rights.
 */
export type Standing = 'open' | 'hidden' | 'closed';

/** Why a run cannot go on. */
export const ACCESS_LOST = 'Whoever started this run no longer has access.';

const NO_RUN = {
  app: 'There is no run with this id.',
  owner: 'You have no run with this runId.',
  operator: 'There is no such run.',
};

/** Decides what anyone may do with a run. Owning one is not enough: rights are judged as they are now. */
@Injectable()
export class RunAccessPolicy {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly engine: Engine,
    private readonly catalog: ToolCatalog,
    private readonly dryRuns: DryRunService,
    private readonly restorer: CallerRestorer,
    private readonly grants: GrantRegistry,
  ) {}

  /** The runs that an actor may know of, as a filter. */
  scopeOf(actor: RunActor): { principalId?: string; tenant?: string | null } {
    if (actor.kind === 'app') return {};
    const { id, tenant = null } = actor.caller.principal;
    return actor.kind === 'owner' ? { principalId: id, tenant } : { tenant };
  }

  maySee(actor: RunActor, { principal }: Pick<RunSnapshot, 'principal'>): boolean {
    if (actor.kind === 'owner' && !covers(actor.caller.principal, principal.mandate)) return false;
    const own = { principalId: principal.id, tenant: principal.tenant ?? null };
    const wanted = { ...own, ...this.scopeOf(actor) };
    return own.principalId === wanted.principalId && own.tenant === wanted.tenant;
  }

  /** To an actor who may not see it, a run does not exist. */
  noSuchRun({ kind }: RunActor): EngineError {
    return new EngineError('unknown_run', NO_RUN[kind]);
  }

  /** Of a run that is not `open`, its owner is shown only the status and the waits. */
  async standingOf(
    caller: Caller,
    { workflow, input, principal, isFromApp }: RunSnapshot,
  ): Promise<Standing> {
    const tool = this.catalog.get(workflow);
    // Guards can have effects, and can read what the run has changed. So they are spared if the same rights have passed them.
    const hasRights = principal.roles.length + principal.scopes.length > 0;
    const hasPassed = !isFromApp && hasRights && !hasLostRights(principal, caller.principal);
    const objection =
      tool && (await this.dryRuns.objection(hasPassed ? 'reader' : 'owner', caller, tool, input));
    // A pipe may no longer find what the run itself has deleted.
    if (!tool || (objection && objection.outcome !== 'invalid')) return 'closed';
    if (await ownRefusal(tool, caller, input)) return 'closed';
    return tool.info.expose ? 'open' : 'hidden';
  }

  checkList(actor: RunActor): void {
    if (actor.kind === 'owner') refuseAnonymous(actor.caller.principal, 'listing runs');
  }

  /** Whether an actor's list may have a workflow's runs at all. */
  mayList(actor: RunActor, workflow: string): boolean {
    return actor.kind !== 'owner' || this.catalog.get(workflow)?.info.expose === true;
  }

  async checkCancel(actor: RunActor, run: RunSnapshot): Promise<void> {
    if (actor.kind !== 'owner' || (await this.standingOf(actor.caller, run)) === 'open') return;
    throw new Refusal(
      'denied',
      `Not allowed: you cannot call ${run.workflow}, so you cannot cancel its runs.`,
    );
  }

  /**
   * An answer moves a run and its ancestors on, so it takes their rights. They may be hidden, since
   * nobody else can answer for the owner.
   */
  async checkAnswer(caller: Caller, run: RunSnapshot, ancestors: RunSnapshot[]): Promise<void> {
    for (const each of [run, ...ancestors.filter(({ isFromApp }) => !isFromApp)])
      await this.require('owner', caller, each);
  }

  /** Gives the run's principal as it is now, if a retry may go ahead. */
  async checkRetry(actor: RunActor, run: RunSnapshot, isConfirmed: boolean): Promise<Principal> {
    if (actor.kind === 'owner') await this.require('retry', actor.caller, run);
    if (run.error?.code === 'outcome_unknown' && !isConfirmed) {
      const fix =
        actor.kind === 'owner'
          ? 'A person must check it, and retry the run from the app.'
          : 'Check that it did not act, and confirm that.';
      throw new EngineError(
        'not_retryable',
        `The outcome of step '${run.error.step}' is unknown. ${fix}`,
      );
    }
    if (isResultLost(run.error) && actor.kind !== 'app') {
      const message = `Step '${run.error?.step}' has acted, and a retry would repeat it. Only the app can retry this run.`;
      throw new EngineError('not_retryable', message);
    }
    if (run.status === 'failed' && (await this.grants.isRevoked(run.principal)))
      throw new EngineError('not_retryable', ACCESS_LOST);
    // With `restore`, each pass finds out for itself what has changed since the start.
    if (actor.kind === 'owner')
      return this.settings.auth.restore
        ? retriedBy(actor.caller.principal, run.principal)
        : actor.caller.principal;
    if (run.status !== 'failed') return run.principal;
    const owner = await this.restorer.restore(run.principal);
    const objection = owner && (await this.objectionToResuming(owner, run));
    if (owner && !objection) return run.principal;
    throw new EngineError('not_retryable', objection?.message ?? ACCESS_LOST);
  }

  /** Why a run may not go on for its owner as they are now. It takes the rights to its ancestors too. */
  async objectionToResuming(caller: Caller, run: RunSnapshot): Promise<EngineError | undefined> {
    for (const each of [run, ...(await this.ancestorsOf(run))]) {
      const tool = this.catalog.get(each.workflow);
      // The app's own code may have started it for someone who never had the workflow's role.
      if (!tool || (!each.parentId && missingAccess(each.principal, tool.info))) continue;
      if (missingAccess(caller.principal, tool.info))
        return new EngineError('access_lost', ACCESS_LOST);
      const failure = each.isFromApp
        ? undefined
        : await this.dryRuns.objection('resume', caller, tool, each.input);
      if (failure && failure.outcome !== 'invalid') {
        const message =
          failure.outcome === 'denied' ? `${ACCESS_LOST} ${failure.message}` : failure.message;
        return new EngineError(failure.outcome, message);
      }
    }
    return undefined;
  }

  /** The parent first. They have no steps and no output. */
  async ancestorsOf({ parentId }: RunSnapshot): Promise<RunSnapshot[]> {
    const parent =
      parentId === undefined ? undefined : await this.engine.runs.get(parentId, INPUT_ONLY);
    return parent ? [parent, ...(await this.ancestorsOf(parent))] : [];
  }

  /** Why a principal of its tenant may not decide an approval, or nothing if they may. */
  objectionToDeciding(
    principal: Principal,
    { requester, roles }: Pick<Approval, 'requester' | 'roles'>,
  ): string | undefined {
    if (principal.grantId !== undefined) return 'A connected agent may not decide approvals.';
    if (isSamePerson(principal.id, requester)) return 'Nobody may decide their own request.';
    const missing = missingAccess(principal, { roles });
    return missing && `Deciding this needs ${missing}.`;
  }

  private async require(
    origin: Origin,
    caller: Caller,
    { workflow, input }: RunSnapshot,
  ): Promise<void> {
    const tool = this.catalog.get(workflow);
    if (!tool)
      throw new EngineError(
        'unknown_workflow',
        `There is no workflow named '${workflow}' any more.`,
      );
    const objection = await this.dryRuns.objection(origin, caller, tool, input);
    // The app's interceptors are to see what its guards throw.
    if (objection?.outcome === 'denied')
      throw new ForbiddenException(objection.message.replace(/^Not allowed: /, ''));
    if (objection && objection.outcome !== 'invalid')
      throw new Refusal(objection.outcome, objection.message, objection);
    const refusal = await ownRefusal(tool, caller, input);
    if (refusal) throw refusal;
  }
}

/** A run that an agent retries ends with that agent's grant. It keeps a mandate that it has, which is no wider. */
function retriedBy(caller: Principal, stored: Principal): Principal {
  const granted = grantedOf(caller);
  return granted ? { ...stored, ...granted, mandate: stored.mandate ?? granted.mandate } : stored;
}

/** A tool's own denial of a caller, as of someone who may not call one of a deployment's steps. */
async function ownRefusal(
  tool: CatalogTool,
  caller: Caller,
  input: unknown,
): Promise<Refusal | undefined> {
  try {
    await tool.admit?.(input as never, caller);
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // What else it objects to, such as a deployment that is gone, does not stop a run that has begun.
    return error.outcome === 'denied' ? error : undefined;
  }
}
