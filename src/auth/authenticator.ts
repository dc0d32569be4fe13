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
import { ApiKeys } from './api-keys.js';
import {
  ANONYMOUS,
  escapeId,
  freeze,
  idText,
  principalOfInput,
  principalOfUser,
} from './principal.js';

/** Works out who is calling. */
@Injectable()
export class Authenticator {
  private readonly options: AuthOptions;
  readonly apiKeys: ApiKeys;
  private hasWarned = false;

  constructor(@Inject(SETTINGS) settings: Settings) {
    this.options = settings.auth;
    this.apiKeys = new ApiKeys(settings.auth.apiKeys);
  }

  /** The principal of one of this module's own credentials, such as an API key. */
  ownCredential(request: HttpRequest): Principal | undefined {
    return this.apiKeys.find(request);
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
    return freeze(await this.withTenant(principal, request));
  }

  private anonymous({ user }: HttpRequest): Principal {
    if (user && !this.options.principal && !this.hasWarned) {
      this.hasWarned = true;
      new Logger('McpModule').warn(
        'req.user has no sub, id or userId, so it names no caller. Set auth.principal.',
      );
    }
    if (this.options.anonymous) return { id: ANONYMOUS, roles: [], scopes: [] };
    throw new UnauthorizedException('This endpoint needs a valid credential.');
  }

  // Callers without a tenant would share one, and see each other's work as a tenant's members do.
  private async withTenant(principal: Principal, request: HttpRequest): Promise<Principal> {
    if (!this.options.tenant || principal.tenant !== undefined) return principal;
    const tenant = idText(await this.options.tenant(request));
    if (tenant === undefined) throw new ForbiddenException('This credential belongs to no tenant.');
    return { ...principal, tenant };
  }
}
