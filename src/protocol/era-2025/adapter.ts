import type { IncomingHttpHeaders } from 'node:http';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { isJSONRPCRequest, SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/sdk/types.js';
import { isRecord } from '../../options/rules.js';
import type { Adapter, Exchange, Services } from '../adapter.js';
import { type Answer, errorAnswer } from '../http/answer.js';
import { DirectTransport } from './direct-transport.js';
import { createServer } from './server.js';

const PROTOCOL_HEADERS = ['accept', 'content-type', 'mcp-protocol-version'];

/** Stateless Streamable HTTP for the revisions from 2025-03-26 to 2025-11-25. */
export class Adapter2025 implements Adapter {
  constructor(private readonly services: Services) {}

  async serve(exchange: Exchange): Promise<Answer> {
    const { caller, body, responder } = exchange;
    if (!hasUsualHeaders(caller.request.headers) || !isJSONRPCRequest(body))
      return this.serveStock(exchange);
    const transport = new DirectTransport(responder);
    await createServer(this.services, caller).connect(transport);
    return transport.exchange(body);
  }

  /** Batches, notifications and anything malformed get the answer of the SDK's own transport. */
  async serveStock({ caller, body }: Exchange): Promise<Answer> {
    const fault = Array.isArray(body) && batchFault(body);
    if (fault) return errorAnswer(400, `Invalid Request: ${fault}`, { code: -32600 });
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
    await createServer(this.services, caller).connect(transport);
    const headers = Object.entries(caller.request.headers).filter(([name]) =>
      PROTOCOL_HEADERS.includes(name),
    );
    const request = new Request('http://localhost/', {
      method: 'POST',
      headers: headers as [string, string][],
    });
    const response = await transport.handleRequest(request, { parsedBody: body ?? null });
    const text = await response.text();
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: text || undefined,
    };
  }
}

function hasUsualHeaders(headers: IncomingHttpHeaders): boolean {
  const { accept = '', 'content-type': type = '', 'mcp-protocol-version': version } = headers;
  return (
    accept.includes('application/json') &&
    accept.includes('text/event-stream') &&
    /^application\/json(; ?charset=utf-8)?$/i.test(type) &&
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
