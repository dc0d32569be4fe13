import { Inject, Injectable } from '@nestjs/common';
import type { Principal } from '../../lib/values/principal.js';
import { describeError, logError } from '../host/log.js';
import { MiddlewareRunner } from '../host/middleware/middleware.runner.js';
import { inside, type Passage } from '../host/middleware/passage.js';
import { overlay } from '../host/request-view.js';
import type { HttpRequest, Restored } from '../options/auth-options.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { Authenticator } from './authenticator.js';
import { type Caller, laterCaller } from './caller.js';
import { GrantRegistry } from './grant.registry.js';
import {
  ANONYMOUS,
  escapeSystemId,
  freeze,
  idText,
  isSameCaller,
  isSystem,
  OAUTH,
} from './principal.js';
import { named } from './person-name.js';
import { checkRestored, loggable } from './restored.js';

/** A caller whose request has passed the endpoint's middleware, if there is any. */
export interface EnteredCaller extends Caller {
  passage?: Passage;
}

/** The app's middleware has not let a restored request through. Its `cause` says how. */
class MiddlewareRefusal extends Error {
  constructor(cause: unknown) {
    super(
      `The app's middleware refused the request that auth.restore gave (${describeError(cause)}). Have auth.restore give the headers or the request that it needs, or name it in McpModule's skip.`,
      { cause },
    );
  }
}

/** Rebuilds a caller from the fields that were stored of it. */
@Injectable()
export class CallerRestorer {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly authenticator: Authenticator,
    private readonly middleware: MiddlewareRunner,
    private readonly grants: GrantRegistry,
  ) {}

  /** The caller with the roles that they have now, or `null` if they have lost access. */
  async restore(stored: Principal): Promise<Caller | null> {
    const caller = await this.enter(stored);
    caller?.passage?.finish(200);
    return caller;
  }

  /** The same for work that is to run inside the caller's passage, and must then finish it. */
  async enter(stored: Principal): Promise<EnteredCaller | null> {
    const { restore, anonymous } = this.settings.auth;
    const principal = freeze(stored);
    if (principal.grantId !== undefined && (await this.grants.isRevoked(principal))) return null;
    // The app does not know this module's own principals, and would take them for users who are gone.
    if (principal.id === ANONYMOUS) return anonymous ? this.ofOwn(principal) : null;
    if (principal.id.startsWith('key:')) return this.ofKey(principal);
    if (!restore || isSystem(principal)) return laterCaller(principal);

    const restored = checkRestored(await restore(principal));
    if (!restored) return null;
    const { request } = laterCaller(principal, restored);
    request.user = restored.user ?? restored.request?.user;
    const passage = await this.pass(request);
    let now: Principal | undefined;
    try {
      now = await inside(passage, () => this.identify(principal, request, restored));
    } catch (error) {
      throw loggable(error, request);
    } finally {
      if (!now) passage?.finish(403);
    }
    return now ? { principal: now, request, passage } : null;
  }

  /** The same for a caller whose request is still open, as for a subscription. */
  async refresh(caller: Caller): Promise<Caller | null> {
    const renewed = (await caller.renew?.()) ?? caller;
    if (!isSameCaller(renewed.principal, caller.principal)) return null;
    if (!this.settings.auth.restore) return renewed;
    const restored = await this.restore(renewed.principal);
    if (!restored) return null;
    const { user, headers } = restored.request;
    const request = overlay(renewed.request, {
      user,
      headers: { ...renewed.request.headers, ...headers },
    });
    return { principal: restored.principal, request };
  }

  /** Middleware may name the user, but does not take away one that was given for want of a header. */
  private async pass(
    request: HttpRequest,
    { signIn } = { signIn: true },
  ): Promise<Passage | undefined> {
    const { user } = request;
    const passage = await this.middleware.passEndpoint(request, signIn).catch((cause: unknown) => {
      throw new MiddlewareRefusal(loggable(cause, request));
    });
    // On Fastify, middleware is given the raw request.
    request.user ||= user ?? (request as { raw?: HttpRequest }).raw?.user;
    return passage;
  }

  private async identify(
    stored: Principal,
    request: HttpRequest,
    restored: Restored,
  ): Promise<Principal | undefined> {
    // As on the endpoint, it may be a guard that finds a grant's person.
    const needsGuards = stored.grantId !== undefined && request.user === undefined;
    if (needsGuards && !(await this.grants.passesGuards?.(request))) return undefined;
    // A session that leads to no user is that of someone who is gone.
    const isNamed =
      needsGuards || request.user !== undefined || restored.request?.session !== undefined;
    if (!isNamed) request.user = stored;
    let now = isNamed ? await this.reread(stored, request) : stored;
    // For want of a credential, middleware may have put a guest in the place of the given user.
    if (now?.id !== stored.id && restored.user !== undefined && request.user !== restored.user) {
      request.user = restored.user;
      now = await this.reread(stored, request);
    }
    // Version 0.1.0 stored a user's id as it was, also one that begins with `system:`.
    if (!now || escapeSystemId(now.id) !== escapeSystemId(stored.id)) return undefined;
    if (!(await this.isInTenant(stored, now, request))) return undefined;
    return freeze({ ...stored, ...named(now.name), roles: now.roles, scopes: now.scopes });
  }

  private async isInTenant(
    stored: Principal,
    now: Principal,
    request: HttpRequest,
  ): Promise<boolean> {
    const { tenant: tenantOf } = this.settings.auth;
    if (now !== stored && now.tenant !== undefined) return now.tenant === stored.tenant;
    if (!tenantOf || stored.tenant === undefined) return true;
    const tenant = idText(await tenantOf(request));
    // Where `restore` gives no user, it has said nothing of them, unless its headers name a tenant.
    if (tenant === undefined && now === stored) return true;
    if (tenant === undefined)
      logError(
        `auth.tenant finds no tenant in what auth.restore gives for ${stored.id}, so they count as having left ${stored.tenant}.`,
      );
    return tenant === stored.tenant;
  }

  // A token's scopes are what its user has granted to one client, which the app cannot know.
  private async reread(stored: Principal, request: HttpRequest): Promise<Principal | undefined> {
    if (!stored.id.startsWith(OAUTH)) return this.authenticator.appUser(request);
    const now = await this.authenticator.subject(request);
    if (!now || ![now.id, OAUTH + now.id].includes(stored.id)) return undefined;
    return { ...now, id: stored.id, scopes: stored.scopes };
  }

  private async ofKey(stored: Principal): Promise<EnteredCaller | null> {
    const key = this.authenticator.apiKeys
      .byId(stored.id)
      .find(({ tenant = stored.tenant }) => tenant === stored.tenant);
    return key ? this.ofOwn(freeze({ ...stored, roles: key.roles, scopes: key.scopes })) : null;
  }

  // `restore` is not asked, so nothing could give middleware the credential that it misses.
  private async ofOwn(principal: Principal): Promise<EnteredCaller> {
    const caller = laterCaller(principal);
    if (!this.settings.auth.restore) return caller;
    const passage = await this.pass(caller.request, { signIn: false });
    return { ...caller, passage };
  }
}
