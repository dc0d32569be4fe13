import type { IncomingHttpHeaders } from 'node:http';
import type { CanActivate, Type } from '@nestjs/common';
import type { Principal } from '../../lib/values/principal.js';

/** A guard, or its class, which is resolved from the app's modules. */
export type Guard = CanActivate | Type<CanActivate>;

/** Global guards, global interceptors and middleware to do without, each by its class, its instance or its function. */
export type Skip = readonly object[];

/** What Express's and Fastify's requests have in common. Annotate a callback with yours for more. */
export interface HttpRequest {
  headers: IncomingHttpHeaders;
  method?: string;
  url?: string;
  ip?: string;
  user?: unknown;
  params?: unknown;
  query?: unknown;
  body?: unknown;
}

/** A principal as the app gives it: only `id` is required. */
export interface PrincipalInput {
  id: string | number;
  /** What people know them by, as on an approval. */
  name?: string;
  roles?: readonly string[];
  scopes?: readonly string[];
  tenant?: string | number;
}

/** A fixed credential, sent as a bearer token. Its principal's id is `key:` and then `id`. */
export interface ApiKey extends PrincipalInput {
  key: string;
}

/** The authorization server whose access tokens the endpoint takes. */
export interface OAuthOptions {
  /** Its URL, exactly as in a token's `iss`. */
  issuer: string;
  /**
   * What a token's `aud` must hold. By default, `resource`. For Cognito, use the app client's id: its
   * tokens have that as `client_id`, and their `aud`, if any, must be `resource`.
   */
  audience?: string;
  /**
   * The endpoint's public URL, as advertised to clients. By default, `audience` if that is a URL. If
   * neither is, it is built from each request's `Host` and `X-Forwarded-Proto`, with a warning at boot.
   */
  resource?: string;
  /**
   * The scopes that the metadata and every challenge tell clients to request. By default, every scope
   * of an exposed tool, resource or prompt. A call in a batch or a workflow gets no challenge.
   */
  scopes?: string[];
  /**
   * What the issuer puts before a scope's name, such as `api://shop/`. Tools name scopes without it,
   * and a token may hold either form. It is also put before each of `scopes`, except OpenID's own and
   * those that contain `://`.
   */
  scopePrefix?: string;
  /**
   * Replaces the check of a JWT's signature and issuer, for opaque or unusual tokens. Gives the
   * claims of an access token for this endpoint, with `sub`, or nothing for any other token.
   * Claims with another `aud`, a past `exp`, `cnf` or the mark of an ID or refresh token are refused.
   * If it returns nothing for a JWT that names the issuer, the response is a 401. The approval routes
   * call it too, to refuse agents' tokens, and return 503 if it fails.
   */
  verify?: (token: string) => object | null | undefined | Promise<object | null | undefined>;
  /**
   * Where its keys are. By default this is read from the issuer's RFC 8414 or OpenID metadata, which
   * must name the same issuer. It must use https, except on loopback. Redirects are not followed.
   */
  jwksUri?: string;
}

/** What `auth.restore` gives. */
export interface Restored {
  /**
   * Becomes `req.user`, from which the principal's roles and scopes are read again. Leave it out to
   * have the app's middleware, or for a grant also its guards, find the user.
   */
  user?: unknown;
  /** What the app's guards need, such as a short-lived token. */
  headers?: Record<string, string>;
  /**
   * More properties for the request, such as `session` or `ip`. The app's middleware sees them.
   * `express-session` writes nothing to its store for such a `session`.
   */
  request?: Record<string, unknown>;
}

// Declared as a method so that a callback may name a narrower request, such as Express's.
type FromRequest<T> = {
  read(request: HttpRequest): T | null | undefined | Promise<T | null | undefined>;
}['read'];

/** The `auth` option. */
export interface AuthOptions {
  /** Guards for every request to the endpoint, run after the app's global ones. */
  guards?: Guard[];
  apiKeys?: ApiKey[];
  /** Makes the endpoint an OAuth resource server. A token's claims become `req.user`. */
  oauth?: OAuthOptions;
  /**
   * Replaces the default reading of `req.user`. Return nothing to refuse the request.
   *
   * By default a role may be a name, or an object with a `name` or else an `id`, and scopes may be a
   * list or space-separated text. So that ids never collide, a user's id gets the prefix `user:` if
   * it is `anonymous` or begins with `key:`, `oauth:`, `system:` or `user:`.
   */
  principal?: FromRequest<PrincipalInput>;
  /**
   * The caller's tenant, or `false` in an app that has none. A caller without one is refused.
   * Required in an app that has runs, approvals or a tool with `deduplicate`.
   */
  tenant?: FromRequest<string | number> | false;
  /** Lets in callers who have no credential, all as the one principal `anonymous`. */
  anonymous?: boolean;
  /** Decorators for the endpoint, such as the app's `Public()`. `auth.guards` do not see them. */
  decorators?: (ClassDecorator | MethodDecorator)[];
  /** Guards that need no arguments. They run for each call and also filter the list of tools. */
  listGuards?: Guard[];
  /**
   * Rebuilds a user's request for work that is done after it has ended. Give `null` for someone who
   * has lost access, which stops their run. With `false`, a run keeps the roles that it began with.
   * Required in an app that has runs.
   *
   * Returning `user: undefined` is the same as `null`. With `false`, boot fails if a workflow or a
   * tool with `approval` uses `REQUEST` or the app's own parameter decorators.
   */
  restore?: ((principal: Principal) => Restored | null | Promise<Restored | null>) | false;
}
