import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { clerk, tokenOf } from './auth.js';

export const ERAS = ['2025', '2026'];

const REVISION_2026 = '2026-07-28';

const REQUESTS = {
  'elicitation/create': ElicitRequestSchema,
  'sampling/createMessage': CreateMessageRequestSchema,
  'roots/list': ListRootsRequestSchema,
};

const SDKS: any = {
  2025: {
    Client,
    Transport: StreamableHTTPClientTransport,
    requestOf: (method) => REQUESTS[method],
  },
  2026: {
    Client: v2.Client,
    Transport: v2.StreamableHTTPClientTransport,
    requestOf: (method) => method,
    // Pinned, because a client that may fall back to 2025 would hide a fault.
    options: { versionNegotiation: { mode: { pin: REVISION_2026 } } },
  },
};

/** An era's official client, and plain HTTP, for an endpoint. A user is a token's content, or a token. */
export function clientsOf(url, closers: any[] = [], { era = process.env.TEST_ERA ?? '2025' } = {}) {
  if (!ERAS.includes(era)) throw new Error(`The era is ${era}. Use ${ERAS.join(' or ')}.`);
  const headersOf = (user) =>
    user ? { authorization: `Bearer ${typeof user === 'string' ? user : tokenOf(user)}` } : {};
  const clients = new Map();

  /**
   * `handlers` answers the server's requests, by method, from their params. Other options, such as
   * `capabilities`, go to the client. The notifications that it receives are kept in `heard`.
   */
  async function connect(user: any = clerk, headers = {}, { handlers = {}, ...options }: any = {}) {
    const sdk = SDKS[era];
    const info = { name: 'test-client', version: '1.0.0' };
    const client = new sdk.Client(info, { ...sdk.options, ...options });
    for (const [method, handler] of Object.entries<any>(handlers))
      client.setRequestHandler(sdk.requestOf(method), ({ params }) => handler(params));
    client.heard = [];
    client.fallbackNotificationHandler = async (notice) => void client.heard.push(notice);
    const requestInit = { headers: { ...headersOf(user), ...headers } };
    await client.connect(new sdk.Transport(new URL(url), { requestInit }));
    closers.push(() => client.close());
    return client;
  }

  /** `client.callTool`, which takes its options in a different place in each SDK. */
  const callTool = (client, params, options?) =>
    era === '2025' ? client.callTool(params, undefined, options) : client.callTool(params, options);

  // Listing first makes the client check results against output schemas.
  function clientOf(user) {
    const key = JSON.stringify(user);
    if (!clients.has(key))
      clients.set(
        key,
        connect(user).then(async (client) => (await client.listTools(), client)),
      );
    return clients.get(key);
  }

  async function call(name, args?, user: any = clerk, options?) {
    const result = await callTool(await clientOf(user), { name, arguments: args }, options);
    return {
      ...result,
      text: result.content.map((part) => part.text).join('\n'),
      data: result.structuredContent,
    };
  }

  async function list(user: any = clerk) {
    const { tools } = await (await clientOf(user)).listTools();
    return Object.fromEntries(tools.map((tool) => [tool.name, tool]));
  }

  async function post(body, { user = clerk, headers = {}, method = 'POST' }: any = {}) {
    const response = await fetch(url, {
      method,
      headers: {
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
        ...headersOf(user),
        ...headers,
      },
      body: typeof body === 'string' || body === undefined ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      text,
      json: isJson ? JSON.parse(text) : undefined,
    };
  }

  /** One request in the era's form, with no client to page, repeat or check it. Gives the JSON-RPC reply. */
  async function send(method, params: any = {}, { capabilities = {}, headers, user }: any = {}) {
    if (era === '2026') {
      const _meta = {
        'io.modelcontextprotocol/protocolVersion': REVISION_2026,
        'io.modelcontextprotocol/clientCapabilities': capabilities,
        ...params._meta,
      };
      const name = params.name ?? params.uri;
      const routing = { 'mcp-method': method, ...(name && { 'mcp-name': name }) };
      headers = { 'mcp-protocol-version': REVISION_2026, ...routing, ...headers };
      params = { ...params, _meta };
    }
    return (await post({ jsonrpc: '2.0', id: 1, method, params }, { user, headers })).json;
  }

  return { url, era, connect, callTool, call, list, post, send };
}

/** A JSON-RPC request that calls a tool. */
export const toolCall = (name, args = {}, id: any = 1) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name, arguments: args },
});

/** The HTTP status in an error of either SDK. */
export const statusOf = (error) => error.status ?? error.code;
