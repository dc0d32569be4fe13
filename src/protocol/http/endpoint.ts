import type { Server } from 'node:http';
import { Inject, Injectable, RequestMethod } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { Caller } from '../../auth/caller.js';
import { loggable, withoutSecrets } from '../../auth/restored.js';
import { clientError } from '../../host/explain-error.js';
import { errorResponse, type HttpResponse } from '../../host/http/http-response.js';
import { loosen } from '../../host/http/loosen.js';
import { isAt, mountOwnParser } from '../../host/http/own-parser.js';
import { type PlatformResponse, Responder } from '../../host/http/responder.js';
import { logError } from '../../host/log.js';
import { RouteLocator } from '../../host/route.locator.js';
import type { HttpRequest } from '../../options/auth-options.js';
import { SETTINGS, type Settings } from '../../options/settings.js';
import { AdapterLoader } from '../adapter.loader.js';
import { ViewService } from '../search/view.service.js';
import { isListen } from '../messages.js';
import { acceptedBy } from './accept.js';
import { addressRefusal } from './address-refusal.js';
import { ChallengeService } from './challenge.service.js';
import { EndpointAuthenticator } from './endpoint.authenticator.js';
import { failedAnswer } from './failed-answer.js';
import { GrantExchanger } from './grant.exchanger.js';
import { bodyOf, BodyReader } from './request-body.js';

/** The responder of a request whose caller has been let in. */
const ADMITTED = Symbol('admitted');
type EndpointRequest = HttpRequest & { [ADMITTED]?: Responder };

/** Takes an HTTP request from the controller to the protocol's adapter, and its answer back. */
@Injectable()
export class Endpoint {
  private readonly bodies: BodyReader;

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly http: HttpAdapterHost,
    private readonly routes: RouteLocator,
    private readonly authenticator: EndpointAuthenticator,
    private readonly adapters: AdapterLoader,
    private readonly challenges: ChallengeService,
    private readonly views: ViewService,
    private readonly grants: GrantExchanger,
  ) {
    this.bodies = new BodyReader(settings.limits);
  }

  /** The endpoint's path, with the global prefix. */
  get path(): string {
    return this.routes.locate(this.settings.path, RequestMethod.POST);
  }

  /** Does what a controller cannot, as it has to come before the app's middleware. */
  mount(): void {
    const { path } = this;
    const adapter = this.http.httpAdapter;
    this.challenges.mount(adapter, path);
    mountOwnParser(adapter, path, (...parts) => this.bodies.read(...parts));
    this.grants.mount(path);
    const isExpress = adapter.getType() === 'express';
    (adapter.getHttpServer() as Server | undefined)?.prependListener(
      'request',
      (request, response) => {
        if (!isAt(path, request.url)) return;
        if (isExpress) for (const each of [request, response]) loosen(each);
        this.authenticator.watch(request, response);
      },
    );
  }

  async serve(request: EndpointRequest, response: PlatformResponse): Promise<void> {
    const responder = new Responder(response);
    const turnedAway = this.authenticator.screen(request);
    if (turnedAway) return responder.hold(addressRefusal(await turnedAway, request));
    const caller = await this.authenticator.admit(request, response);
    request[ADMITTED] = responder;
    const answer = await this.bodies.holdDuring(request, this.answer(caller, responder));
    responder.hold(addressRefusal(answer, request));
  }

  /** Answers for whatever was thrown on the way to the controller, in it, or after it. */
  async fail(request: EndpointRequest, response: PlatformResponse, error: unknown): Promise<void> {
    const responder = request[ADMITTED];
    if (!responder) {
      const answer =
        (await this.authenticator.screen(request)) ??
        (await this.authenticator.refuse(request, error));
      return new Responder(response).send(addressRefusal(answer, request));
    }
    // A global interceptor cannot set a header on a stream that has begun. The reply still goes.
    if (responder.isStreaming && (error as { code?: string }).code === 'ERR_HTTP_HEADERS_SENT') {
      return responder.release();
    }
    const shown = withoutSecrets(clientError(error), request);
    if (!shown) logError('An MCP request failed', loggable(error, request));
    responder.send(addressRefusal(failedAnswer(bodyOf(request).value, shown), request));
  }

  private async answer(caller: Caller, responder: Responder): Promise<HttpResponse> {
    const { request, principal } = caller;
    const isForSession =
      this.settings.sessions && (request.method === 'GET' || request.method === 'DELETE');
    if (request.method !== 'POST' && !isForSession) {
      return errorResponse(405, 'Method not allowed: this endpoint is stateless, so use POST.', {
        headers: { allow: 'POST' },
      });
    }
    const { value: body, fault } = bodyOf(request);
    if (fault) {
      await this.authenticator.record(request, 'invalid', fault.message, principal);
      return fault.answer;
    }
    const misnamed = request.url?.includes('?') && (await this.views.faultOf(caller));
    if (misnamed) {
      await this.authenticator.record(request, 'invalid', misnamed, principal);
      return errorResponse(400, misnamed);
    }
    const needed =
      this.settings.auth.oauth && this.adapters.services.methods.scopesNeeded(caller, body);
    const challenge = needed && (await this.challenges.forScopes(caller, needed));
    return challenge ?? (await this.exchange(caller, body, responder));
  }

  private async exchange(
    caller: Caller,
    body: unknown,
    responder: Responder,
  ): Promise<HttpResponse> {
    const { method, headers } = caller.request;
    const needsStream = method === 'GET' || isListen(body);
    const { json, stream } = acceptedBy(headers, needsStream);
    if (!json && !stream && method !== 'DELETE') {
      const forms = `${needsStream ? '' : 'application/json or '}text/event-stream`;
      return errorResponse(406, `Not Acceptable: the Accept header must allow ${forms}.`);
    }
    if (needsStream) this.grants.watch(caller, responder.raw);
    const exchange = { caller, body, responder, takesStream: stream };
    const answer = await (await this.adapters.for(exchange)).serve(exchange);
    if (!json && answer.status === 200 && (answer.body ?? answer.parts)) responder.open();
    return answer;
  }
}
