import type { IncomingMessage, ServerResponse } from 'node:http';
import { type CanActivate, HttpException, Inject, Injectable, type Type } from '@nestjs/common';
import type { Principal } from '../../../lib/values/principal.js';
import { AuditLog, type AuditOutcome } from '../../audit/index.js';
import { Authenticator, type Credential } from '../../auth/authenticator.js';
import type { Caller } from '../../auth/caller.js';
import { exchangeOf } from '../../auth/grant-exchange.js';
import { GrantRegistry } from '../../auth/grant.registry.js';
import { TokenRefusal } from '../../auth/oauth/token-refusal.js';
import { loggable, withoutSecrets } from '../../auth/restored.js';
import { EnhancerResolver } from '../../host/enhancer.resolver.js';
import { explainError } from '../../host/explain-error.js';
import { HostContainer, type Resolver } from '../../host/host-container.js';
import { errorResponse, type HttpResponse } from '../../host/http/http-response.js';
import { logError } from '../../host/log.js';
import { RecordingResponse } from '../../host/recording-response.js';
import { overlay } from '../../host/request-view.js';
import { httpContext, runGuards, withStrictness } from '../../host/run-guards.js';
import type { HttpRequest } from '../../options/auth-options.js';
import { SETTINGS, type Settings } from '../../options/settings.js';
import { ChallengeService } from './challenge.service.js';
import { GrantExchanger } from './grant.exchanger.js';
import { foreignSource } from './origins.js';
import { toolNamedIn } from './request-body.js';

/** The token of the endpoint's controller class, which carries `auth.decorators`. */
export const ENDPOINT_CONTROLLER = Symbol('endpoint controller');

const SEEN = Symbol('seen');
const UNCOUNTED = { throttlers: false, signIn: true };
const RESTORE_HINT =
  " The grant is valid, but the app does not take what auth.restore gave for its person. Have it give the headers or the session that the app's guards read.";

/** What `auth.guards` see as the handler. The controller may carry the app's `Public()`. */
class McpEndpoint {
  handle(this: void): void {}
}

/** Lets a request in as a caller, or turns it away with an audit row. */
@Injectable()
export class EndpointAuthenticator {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly authenticator: Authenticator,
    private readonly enhancers: EnhancerResolver,
    private readonly container: HostContainer,
    private readonly audit: AuditLog,
    private readonly challenges: ChallengeService,
    private readonly grants: GrantExchanger,
    @Inject(ENDPOINT_CONTROLLER) private readonly controller: Type,
    registry: GrantRegistry,
  ) {
    registry.passesGuards = (request) => this.passesGuards(request);
  }

  /** The answer to a request that no credential can help. */
  screen(request: HttpRequest): Promise<HttpResponse> | undefined {
    const message = (request as { raw?: object }).raw ?? request;
    (message as { [SEEN]?: true })[SEEN] = true;
    if (!this.settings.enabled)
      return Promise.resolve(errorResponse(503, 'The MCP endpoint is turned off.'));
    const reason = foreignSource(request, this.settings);
    if (reason) return this.turnAway(request, 403, reason);
    const fault = exchangeOf(request)?.fault;
    if (fault === undefined) return undefined;
    return this.turnAway(request, 401, fault, this.challenges.forCredential(request, fault));
  }

  /** Runs `auth.guards` and identifies the caller. Throws what a guard throws, or a 401. */
  async admit(request: HttpRequest, response: object): Promise<Caller> {
    const { endpointGuards } = await this.enhancers.ofModule();
    const renew = async () => {
      const view = overlay(request, await this.grants.renewed(request));
      const unsent = new RecordingResponse();
      await this.runGlobalGuards(view, unsent);
      return this.identify(view, unsent, withStrictness(endpointGuards, UNCOUNTED));
    };
    const { principal } = await this.identify(request, response, endpointGuards);
    return { principal, request, renew };
  }

  /** The answer to a request that a guard, the app's or ours, has refused. */
  async refuse(request: HttpRequest, error: unknown): Promise<HttpResponse> {
    let credential: Credential | undefined;
    try {
      credential = await this.authenticator.ownCredential(request);
    } catch (fault) {
      // The app's guard may have been first to refuse, but this is what the client can act on.
      if (fault instanceof TokenRefusal) return this.refuseToken(request, fault);
    }
    const filters = this.enhancers.globalFilters();
    const shown = await explainError(error, filters, this.container.scopeOf(request));
    const principal =
      shown?.status === 401 ? undefined : await this.principalOf(request, credential);
    if (!shown) {
      const failure = 'The request failed with an internal error.';
      const outcome = principal ? 'error' : 'unauthenticated';
      const id = await this.record(request, outcome, failure, principal);
      logError(`Request ${id} failed`, loggable(error, request));
      return errorResponse(500, `${failure} Its id is ${id}.`, { code: -32603 });
    }
    const { status, message } = withoutSecrets(shown, request);
    if (principal || status === 429) {
      await this.record(request, status === 429 ? 'rate_limited' : 'denied', message, principal);
      return errorResponse(status, message);
    }
    const hint = credential
      ? ` The ${credential.kind} is valid, but the app's own guard refused it: see auth.decorators.`
      : grantHint(request);
    await this.record(
      request,
      'unauthenticated',
      withHint(message, hint || this.tokenHint(request)),
    );
    const text = status === 403 ? 'This endpoint needs a valid credential.' : message;
    return errorResponse(401, withHint(text, hint), {
      headers: this.challenges.forCredential(request),
    });
  }

  /** Records a request that ends before any tool is reached, and gives the row's id. */
  record(
    request: HttpRequest,
    outcome: AuditOutcome,
    error: string,
    principal?: Principal,
  ): Promise<string> {
    const source = { principal: principal ?? exchangeOf(request)?.principal, request };
    return this.audit.refuse(source, outcome, error, toolNamedIn(request));
  }

  /** Gives a refusal by the app's middleware, which no filter of ours sees, its challenge and row. */
  watch(request: IncomingMessage, response: ServerResponse): void {
    const writeHead = response.writeHead.bind(response) as (...args: unknown[]) => ServerResponse;
    response.writeHead = (status: number, ...rest: unknown[]) => {
      if (status < 300 || SEEN in request) return writeHead(status, ...rest);
      // A refused grant's request goes on without its headers, which middleware may miss in any way.
      const fault = exchangeOf(request)?.fault;
      if (fault !== undefined && status !== 429) status = 401;
      if (status === 401 || status === 403) {
        if (status === 401 && !response.hasHeader('www-authenticate'))
          response.setHeaders(
            new Map(Object.entries(this.challenges.forCredential(request, fault))),
          );
        void this.record(
          request,
          'unauthenticated',
          `Refused by the app's middleware.${this.tokenHint(request)}`,
        );
      }
      return writeHead(status, ...rest);
    };
  }

  private async passesGuards(request: HttpRequest): Promise<boolean> {
    const { endpointGuards } = await this.enhancers.ofModule();
    for (const part of ['params', 'query', 'body'])
      if (!(part in request)) Reflect.set(request, part, {});
    const unsent = new RecordingResponse();
    try {
      await this.runGlobalGuards(request, unsent);
      await this.runOwnGuards(request, unsent, withStrictness(endpointGuards, UNCOUNTED));
      return true;
    } catch (error) {
      if (error instanceof HttpException && [401, 403].includes(error.getStatus())) return false;
      throw loggable(error, request);
    }
  }

  private runGlobalGuards(request: HttpRequest, response: object): Promise<void> {
    const target = { type: this.controller, handler: this.controller.prototype.handle };
    const guards = withStrictness(this.enhancers.globalGuards(), UNCOUNTED);
    return runGuards(
      guards,
      httpContext(request, response, target),
      this.container.scopeOf(request),
    );
  }

  private runOwnGuards(
    request: HttpRequest,
    response: object,
    guards: Resolver<CanActivate>[],
  ): Promise<void> {
    const target = { type: McpEndpoint, handler: McpEndpoint.prototype.handle };
    return runGuards(
      guards,
      httpContext(request, response, target),
      this.container.scopeOf(request),
    );
  }

  private async identify(
    request: HttpRequest,
    response: object,
    guards: Resolver<CanActivate>[],
  ): Promise<Caller> {
    const { authenticator } = this;
    const credential = authenticator.hasOwn
      ? await authenticator.ownCredential(request)
      : undefined;
    if (credential) request.user = credential.user;
    if (guards.length > 0) await this.runOwnGuards(request, response, guards);
    const principal = await authenticator.authenticate(request, credential?.principal);
    return { principal: this.grants.narrow(principal, request), request };
  }

  private async turnAway(
    request: HttpRequest,
    status: number,
    reason: string,
    headers?: HttpResponse['headers'],
  ): Promise<HttpResponse> {
    await this.record(request, 'unauthenticated', reason);
    return errorResponse(status, reason, { headers });
  }

  private tokenHint(request: HttpRequest): string {
    if (exchangeOf(request)) return grantHint(request);
    const { apiKeys, tokens } = this.authenticator;
    const cause = !apiKeys.find(request) && tokens?.explainForeign(request);
    return cause ? ` ${cause}` : '';
  }

  private async refuseToken(request: HttpRequest, refusal: TokenRefusal): Promise<HttpResponse> {
    const { status, message, explanation, principal } = refusal;
    await this.record(request, principal ? 'denied' : 'unauthenticated', explanation, principal);
    if (status === 403) return errorResponse(status, message);
    const headers =
      status === 401 ? this.challenges.forCredential(request, message) : { 'retry-after': '5' };
    return errorResponse(status, message, { headers });
  }

  private async principalOf(
    request: HttpRequest,
    own?: Credential,
  ): Promise<Principal | undefined> {
    const exchange = exchangeOf(request);
    if (exchange) return exchange.principal;
    if (own && request.user !== own.user) return undefined;
    const { authenticator } = this;
    const principal =
      own?.principal ?? (await authenticator.appUser(request).catch(() => undefined));
    return authenticator.refused(principal, request);
  }
}

function grantHint(request: HttpRequest): string {
  const exchange = exchangeOf(request);
  if (!exchange) return '';
  return exchange.fault === undefined ? RESTORE_HINT : ` ${exchange.fault}`;
}

function withHint(message: string, hint: string): string {
  return hint && !/[.!?]$/.test(message) ? `${message}.${hint}` : message + hint;
}
