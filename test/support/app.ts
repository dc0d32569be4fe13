import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DataSource } from 'typeorm';
import { AuditService, McpModule } from '../../src/index.js';
import { clerk, globalGuards, tokenOf } from './auth.js';
import { createDatabase } from './database.js';

export const PLATFORMS = ['express', 'fastify'];

/**
 * Boots a Nest app with the module on a loopback port. It has token and roles guards unless
 * `guards` says otherwise, and a database of its own unless it is given one.
 */
export async function bootApp({
  mcp = {},
  mcpModule = McpModule.forRoot({ name: 'test', ...mcp }),
  guards = globalGuards,
  platform = process.env.TEST_PLATFORM ?? 'express',
  setup = () => {},
  path = '/mcp',
  database: shared,
  entities = [],
  imports = [],
  providers = [],
  controllers = [],
}: any = {}) {
  const database = shared ?? (await createDatabase());
  const logs: string[] = [];
  const closers: any[] = shared ? [] : [database.drop];
  const close = async () => {
    while (closers.length > 0) await closers.pop()();
  };
  try {
    const typeorm = TypeOrmModule.forRoot({
      ...database.options,
      entities,
      synchronize: entities.length > 0,
      retryAttempts: 0,
    });
    const module = await Test.createTestingModule({
      imports: [typeorm, mcpModule, ...imports],
      providers: [...guards, ...providers],
      controllers,
    }).compile();
    const log = (...parts) => logs.push(parts.map(String).join(' '));
    const options = { logger: { log, warn: log, error: log }, forceCloseConnections: true };
    const app: any =
      platform === 'fastify'
        ? module.createNestApplication(new FastifyAdapter({ forceCloseConnections: true }), options)
        : module.createNestApplication(options);
    const dataSource = module.get(DataSource);
    closers.push(() => dataSource.isInitialized && dataSource.destroy());
    await setup(app);
    await app.listen(0, '127.0.0.1');
    closers.push(() => app.close());
    const origin = await app.getUrl();
    const audit = async (filter = {}) =>
      (await app.get(AuditService).find({ limit: 200, ...filter })).items;
    return {
      app,
      origin,
      logs,
      database,
      dataSource,
      audit,
      close,
      ...clientsOf(origin + path, closers),
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Boots an app before a group of tests and closes it after. The object is filled in by then. */
export function useApp(options) {
  const host: any = {};
  beforeAll(
    async () =>
      void Object.assign(host, await bootApp(typeof options === 'function' ? options() : options)),
  );
  afterAll(() => host.close?.());
  return host;
}

/** Boots an app for the length of `test`. */
export async function withApp(options, test) {
  const host = await bootApp(options);
  try {
    return await test(host);
  } finally {
    await host.close();
  }
}

/** The official client and plain HTTP, for an endpoint. A user is a token's content, or a token. */
export function clientsOf(url, closers: any[] = []) {
  const headersOf = (user) =>
    user ? { authorization: `Bearer ${typeof user === 'string' ? user : tokenOf(user)}` } : {};
  const clients = new Map();

  async function connect(user: any = clerk, headers = {}) {
    const client = new Client({ name: 'test-client', version: '1.0.0' });
    const requestInit: any = { headers: { ...headersOf(user), ...headers } };
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
    closers.push(() => client.close());
    return client;
  }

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
    const result = await (
      await clientOf(user)
    ).callTool({ name, arguments: args }, undefined, options);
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

  return { url, connect, call, list, post };
}

/** A JSON-RPC request that calls a tool. */
export const toolCall = (name, args = {}, id: any = 1) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name, arguments: args },
});
