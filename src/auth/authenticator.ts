import {
  ForbiddenException,
  Inject,
  Injectable,
  Logger,
  UnauthorizedException,
} from '@nestjs/common';
import type { Principal } from '../../lib/values/principal.js';
import type { AuthOptions, HttpRequest } from '../options/auth-options.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { ApiKeyRegistry } from './api-key.registry.js';
import { exchangeOf } from './grant-exchange.js';
import { GrantRegistry } from './grant.registry.js';
import type { Claims } from './oauth/claims.js';
import { toolScopes } from './oauth/scope-names.js';
import { TokenVerifier } from './oauth/token.verifier.js';
import { TokenRefusal } from './oauth/token-refusal.js';
import {
  ANONYMOUS,
  escapeId,
  freeze,
  idText,
  OAUTH,
  principalOfClaims,
  principalOfInput,
  principalOfUser,
} from './principal.js';

/** One of this module's own credentials, found valid. */
export interface Credential {
  kind: 'API key' | 'OAuth token';
  principal: Principal;
  /** What the app is to see as `req.user`. */
  user: object;
}

/** Works out who is calling. */
@Injectable()
export class Authenticator {
  private readonly options: AuthOptions;
  readonly apiKeys: ApiKeyRegistry;
  readonly tokens?: TokenVerifier;
  /** Whether the module has API keys or takes OAuth tokens. */
  readonly hasOwn: boolean;
  private readonly verified = new WeakMap<HttpRequest, Promise<Credential | undefined>>();
  private hasWarned = false;

  constructor(
    @Inject(SETTINGS) settings: Settings,
    private readonly grants: GrantRegistry,
  ) {
    this.options = settings.auth;
    this.apiKeys = new ApiKeyRegistry(settings.auth.apiKeys);
    this.tokens = settings.auth.oauth && new TokenVerifier(settings.auth.oauth);
    this.hasOwn = Boolean(this.tokens ?? settings.auth.apiKeys?.length);
  }

  /** A request's API key or OAuth token. Throws `TokenRefusal` for a token that is not let in. */
  async ownCredential(request: HttpRequest): Promise<Credential | undefined> {
    // What `auth.restore` has given for a grant is the app's to judge.
    if (exchangeOf(request)) return undefined;
    const principal = this.apiKeys.find(request);
    if (principal) return { kind: 'API key', principal, user: principal };
    // `auth.oauth.verify` may send a token to its issuer, who is not to get a grant's.
    if (!this.tokens || this.grants.isCarriedBy(request)) return undefined;
    if (!this.verified.has(request)) this.verified.set(request, this.ofToken(request));
    return this.verified.get(request);
  }

  /** Reads `req.user` as a token's claims. The id has no prefix yet. */
  async subject(request: HttpRequest): Promise<Principal | undefined> {
    if (!this.options.principal) return principalOfClaims(request.user);
    const given = await this.options.principal(request);
    return given ? principalOfInput(given) : undefined;
  }

  /** The principal that the app's guards or middleware left on a request. */
  async appUser(request: HttpRequest): Promise<Principal | undefined> {
    // On Fastify, middleware is given the raw request.
    const user = request.user ?? (request as { raw?: HttpRequest }).raw?.user;
    if (!this.options.principal) return principalOfUser(user);
    const given = await this.options.principal(request);
    const principal = given && principalOfInput(given);
    return principal ? { ...principal, id: escapeId(principal.id) } : undefined;
  }

  /** The principal of a request that has passed its guards. Throws 401 or 403 without one. */
  async authenticate(request: HttpRequest, credential?: Principal): Promise<Principal> {
    const principal = credential ?? (await this.appUser(request)) ?? this.anonymous(request);
    return freeze(this.options.tenant ? await this.withTenant(principal, request) : principal);
  }

  /** A refused caller with their tenant, if that can be told, so that its operators see the row. */
  async refused(
    principal: Principal | undefined,
    request: HttpRequest,
  ): Promise<Principal | undefined> {
    return principal && this.withTenant(principal, request).catch(() => principal);
  }

  private async ofToken(request: HttpRequest): Promise<Credential | undefined> {
    const claims = await this.tokens?.verify(request);
    if (!claims) return undefined;
    const principal = freeze(await this.ofClaims(request, claims));
    return { kind: 'OAuth token', principal, user: { ...claims, ...principal } };
  }

  private async ofClaims(request: HttpRequest, claims: Claims): Promise<Principal> {
    const stated = principalOfClaims(claims)!;
    const scopes = toolScopes(stated.scopes, this.options.oauth);
    const usual = { ...stated, id: OAUTH + claims.sub, scopes };
    if (!this.options.principal) return usual;
    request.user = { ...claims, ...usual };
    const given = await this.subject(request);
    if (!given)
      throw new TokenRefusal(403, 'The token is valid, but its subject has no access.', {
        principal: usual,
      });
    return given.id === usual.id ? given : { ...given, id: OAUTH + given.id };
  }

  private anonymous(request: HttpRequest): Principal {
    const { user } = request;
    if (user && !this.options.principal && !this.hasWarned) {
      this.hasWarned = true;
      new Logger('McpModule').warn(
        'req.user has no sub, id or userId, so it names no caller. Set auth.principal.',
      );
    }
    if (!this.options.anonymous)
      throw new UnauthorizedException('This endpoint needs a valid credential.');
    this.tokens?.explainForeign(request);
    return { id: ANONYMOUS, roles: [], scopes: [] };
  }

  // Callers without a tenant would share one, and see each other's work as a tenant's members do.
  private async withTenant(principal: Principal, request: HttpRequest): Promise<Principal> {
    if (!this.options.tenant || principal.tenant !== undefined) return principal;
    const tenant = idText(await this.options.tenant(request));
    if (tenant === undefined) throw new ForbiddenException('This credential belongs to no tenant.');
    return Object.assign({}, principal, { tenant });
  }
}
