import { setImmediate } from 'node:timers/promises';
import {
  createMcpHandler,
  type McpHttpHandler,
  type McpServer,
} from '@modelcontextprotocol/server';
import type { Subscription } from 'rxjs';
import type { Change } from '../../catalog/changes.js';
import type { Adapter, Exchange, Services } from '../adapter.js';
import { type Answer, errorAnswer } from '../http/answer.js';
import { relay, toWebRequest } from '../http/web.js';
import { isListen, narrowListen } from './listen.js';
import { createServer } from './server.js';

/** Serves the 2026-07-28 revision, in which every request stands alone. */
export class Adapter2026 implements Adapter {
  private readonly servers = new WeakMap<Request, McpServer>();
  // Two, so that closing ends the subscriptions and still lets the calls under way finish.
  private readonly calls = this.createHandler();
  private readonly subscriptions = this.createHandler();
  private readonly changes: Subscription;

  constructor(private readonly services: Services) {
    this.changes = services.changes.subscribe((change) => this.announce(change));
  }

  async serve(exchange: Exchange): Promise<Answer> {
    const { caller, body } = exchange;
    if (!isListen(body)) return this.pass(this.calls, exchange);
    const narrowed = await narrowListen(this.services.methods, caller, body);
    if (this.changes.closed) return errorAnswer(503, 'The server is shutting down.');
    return this.pass(this.subscriptions, { ...exchange, body: narrowed });
  }

  async close(): Promise<void> {
    this.changes.unsubscribe();
    await this.subscriptions.close();
    // The last message of each stream has to reach its socket before the app closes that.
    await setImmediate();
  }

  private async pass(handler: McpHttpHandler, exchange: Exchange): Promise<Answer> {
    const { caller, body, responder } = exchange;
    const left = new AbortController();
    const request = toWebRequest(caller.request, left.signal);
    // A request's signal follows the controller's only while the request is held on to.
    responder.onAbandon(() => left.abort(request.url));
    this.servers.set(request, this.serverFor(exchange));
    return relay(await handler.fetch(request, { parsedBody: body }), responder);
  }

  private serverFor({ caller }: Exchange): McpServer {
    const server = createServer(this.services, () => caller);
    // Where the SDK looks for the arguments that Mcp-Param headers must match.
    server.toolInputSchemaJson = (name) => this.services.methods.inputSchemaOf(caller, name);
    return server;
  }

  private createHandler(): McpHttpHandler {
    return createMcpHandler(({ requestInfo }) => this.servers.get(requestInfo!)!, {
      legacy: 'reject',
    });
  }

  private announce(change: Change): void {
    const { notify } = this.subscriptions;
    if ('uri' in change) notify.resourceUpdated(change.uri);
    else notify[`${change.list}Changed`]();
  }
}
