import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';

export interface ChatMessage {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

export interface ChatRequest {
  messages: ChatMessage[];
  tools?: { function: { name: string; description?: string; parameters: object } }[];
  stream?: boolean;
  [setting: string]: unknown;
}

export interface ScriptedReply {
  text?: string;
  /** String arguments are sent as they are, so they can be malformed. */
  calls?: { name: string; arguments?: object | string; id?: string }[];
  status?: number;
  headers?: Record<string, string>;
  /** Drops the connection after the text, before the reply is finished. */
  cut?: boolean;
  finishReason?: string;
  usage?: { prompt_tokens: number; completion_tokens: number };
}

export type Script = (
  body: ChatRequest,
  index: number,
) => string | ScriptedReply | Promise<string | ScriptedReply>;

/** An OpenAI-compatible HTTP server whose replies a test scripts. */
export class ModelServer {
  url = '';
  readonly requests: ChatRequest[] = [];
  /** How many requests the client hung up on before they were answered. */
  aborted = 0;
  private readonly http = createServer((request, response) => {
    this.answer(request, response).catch((error: unknown) => {
      fail(response, 400, `The script failed: ${String(error)}`);
    });
  });

  constructor(public script: Script = () => 'Hello') {}

  get model() {
    return createOpenAICompatible({ name: 'test', baseURL: this.url, includeUsage: true })(
      'scripted',
    );
  }

  /** Forgets past requests and gives these replies in order. The last one repeats. */
  play(...replies: (string | ScriptedReply)[]): void {
    this.requests.length = 0;
    this.script = (_, index) => replies[Math.min(index, replies.length - 1)] ?? '';
  }

  async listen(): Promise<this> {
    await once(this.http.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.http.address() as AddressInfo).port}/v1`;
    return this;
  }

  readonly close = async (): Promise<void> => {
    this.http.closeAllConnections();
    await new Promise((resolve) => this.http.close(resolve));
  };

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== 'POST' || request.url !== '/v1/chat/completions') {
      return fail(response, 404, 'No such route');
    }
    const body = (await json(request)) as ChatRequest;
    const index = this.requests.push(body) - 1;
    response.once('close', () => {
      if (!response.headersSent) this.aborted++;
    });

    const scripted = await this.script(body, index);
    const reply = typeof scripted === 'string' ? { text: scripted } : scripted;
    for (const [name, value] of Object.entries(reply.headers ?? {})) {
      response.setHeader(name, value);
    }
    if (reply.status && reply.status !== 200) {
      return fail(response, reply.status, reply.text ?? `Scripted ${reply.status}`);
    }
    (body.stream ? sendEvents : sendJson)(response, reply, index);
  }
}

export function startModelServer(script?: Script): Promise<ModelServer> {
  return new ModelServer(script).listen();
}

/** One server for a group of tests. Call it before `useApp`, and read `model` in a hook or test. */
export function useModelServer(script?: Script): ModelServer {
  const server = new ModelServer(script);
  beforeAll(() => server.listen());
  beforeEach(() => {
    server.requests.length = 0;
    server.aborted = 0;
  });
  afterAll(server.close);
  return server;
}

function fail(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ error: { message } }));
}

function partsOf(reply: ScriptedReply, index: number) {
  const calls = reply.calls?.map(({ id, name, arguments: input = {} }, position) => ({
    index: position,
    id: id ?? `call_${index}_${position}`,
    type: 'function',
    function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) },
  }));
  return {
    head: { id: `reply_${index}`, created: 0, model: 'scripted' },
    calls,
    finish: reply.finishReason ?? (calls?.length ? 'tool_calls' : 'stop'),
    usage: reply.usage ?? { prompt_tokens: 10, completion_tokens: 5 },
  };
}

function sendJson(response: ServerResponse, reply: ScriptedReply, index: number): void {
  const { head, calls, finish, usage } = partsOf(reply, index);
  const message = { role: 'assistant', content: reply.text ?? null, tool_calls: calls };
  const text = JSON.stringify({
    ...head,
    choices: [{ index: 0, message, finish_reason: finish }],
    usage,
  });

  response.writeHead(200, { 'content-type': 'application/json' });
  if (reply.cut) response.write(text.slice(0, text.length / 2), () => response.socket?.end());
  else response.end(text);
}

function sendEvents(response: ServerResponse, reply: ScriptedReply, index: number): void {
  const { head, calls, finish, usage } = partsOf(reply, index);
  const event = (data: object) => `data: ${JSON.stringify({ ...head, ...data })}\n\n`;
  const delta = (content: object) => event({ choices: [{ index: 0, delta: content }] });

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(delta({ role: 'assistant' }));
  for (const word of reply.text?.match(/\S+\s*|\s+/g) ?? []) {
    response.write(delta({ content: word }));
  }
  if (reply.cut) {
    response.write(': cut\n\n', () => response.socket?.end());
    return;
  }
  for (const call of calls ?? []) response.write(delta({ tool_calls: [call] }));
  response.write(event({ choices: [{ index: 0, delta: {}, finish_reason: finish }] }));
  response.write(event({ choices: [], usage }));
  response.end('data: [DONE]\n\n');
}
