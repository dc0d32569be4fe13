import type { IncomingHttpHeaders } from 'node:http';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import {
  isInitializeRequest,
  isJSONRPCRequest,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/sdk/types.js';
import { isRecord } from '../../options/rules.js';
import type { Adapter, Exchange, Services } from '../adapter.js';
import { type HttpResponse, errorResponse } from '../../host/http/http-response.js';
import { relay, toWebRequest } from '../http/web.js';
import { hasUsualMedia } from '../http/plain-request.js';
import { BatchRunner } from './batch.runner.js';
import { DirectTransport } from './direct-transport.js';
import { isPlain2025, servePlain } from './plain.js';
import { Server2025 } from './server.js';
import { SessionRegistry } from './session.registry.js';

/** Streamable HTTP for the revisions from 2025-03-26 to 2025-11-25, stateless unless asked. */
export class Adapter2025 implements Adapter {
  private readonly sessions?: SessionRegistry;

  constructor(private readonly services: Services) {
    const { sessions } = services.settings;
    if (sessions) this.sessions = new SessionRegistry(services, sessions);
  }

  serve(exchange: Exchange): Promise<HttpResponse> {
    const { caller, body } = exchange;
    const { method, headers } = caller.request;
    const isStateless = method === 'POST' && !(this.sessions && 'mcp-session-id' in headers);
    return isStateless && hasUsualHeaders(headers) && isPlain2025(body)
      ? servePlain(this.services, exchange, body)
      : this.serveBySdk(exchange);
  }

  async close(): Promise<void> {
    await this.sessions?.close();
  }

  private async serveBySdk(exchange: Exchange): Promise<HttpResponse> {
    const { sessions } = this;
    const { caller, body } = exchange;
    const { method, headers } = caller.request;
    const fault = Array.isArray(body) && batchFault(body);
    if (fault) return errorResponse(400, `Invalid Request: ${fault}`, { code: -32600 });
    // Before the id is looked at, as a client may still send that of a session which has ended.
    if (sessions && isJSONRPCRequest(body) && isInitializeRequest(body))
      return sessions.open(exchange);
    const id = headers['mcp-session-id'];
    if (sessions && id !== undefined) return sessions.serve(String(id), exchange);
    if (method !== 'POST') return errorResponse(400, `${method} needs an Mcp-Session-Id header.`);
    return this.serveStateless(exchange);
  }

  private async serveStateless(exchange: Exchange): Promise<HttpResponse> {
    const { caller, body } = exchange;
    const batch = BatchRunner.for(body);
    const server = new Server2025(this.services, { callerOf: () => caller, batchOf: () => batch });
    if (hasUsualHeaders(caller.request.headers) && isJSONRPCRequest(body)) {
      const direct = new DirectTransport(exchange);
      await server.connect(direct);
      return direct.exchange(body);
    }
    // Batches, notifications and anything malformed get the answer of the SDK's own transport.
    const stock = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(stock);
    const request = toWebRequest(caller.request);
    return relay(await stock.handleRequest(request, { parsedBody: body ?? null }), exchange);
  }
}

function hasUsualHeaders(headers: IncomingHttpHeaders): boolean {
  const version = headers['mcp-protocol-version'];
  return (
    hasUsualMedia(headers) &&
    (version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(version as string))
  );
}

// The SDK would accept the first, drop a reply of the second, and never answer the third.
function batchFault(batch: unknown[]): string | undefined {
  const messages = batch.filter(isRecord);
  const ids = messages.filter((each) => 'method' in each && 'id' in each).map(({ id }) => id);
  if (batch.length === 0) return 'the batch is empty.';
  if (new Set(ids).size < ids.length) return 'two requests of the batch have the same id.';
  const cancels = messages.some(({ method }) => method === 'notifications/cancelled');
  return cancels && ids.length > 0
    ? 'a cancellation cannot share a batch with requests.'
    : undefined;
}
