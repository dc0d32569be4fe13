import type { ServerResponse } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { type HttpResponse, jsonResponse } from './http-response.js';
import { Outbox, SLICE_BYTES } from './outbox.js';

const EVENT_STREAM = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

/** What is used of Fastify's reply. */
export interface FastifyReply {
  raw: ServerResponse;
  code(status: number): FastifyReply;
  headers(headers: Record<string, string>): FastifyReply;
  send(body?: unknown): unknown;
}

/** Express's response or Fastify's reply. */
export type PlatformResponse = ServerResponse | FastifyReply;

type Replaced = { send?: unknown; json?: unknown };

/** Writes one request's response, on Express or Fastify, with the headers that the app has set. */
export class Responder {
  private stream?: Outbox;
  private held?: HttpResponse;
  private readonly abandonListeners: (() => void)[] = [];

  constructor(private readonly response: PlatformResponse) {}

  get raw(): ServerResponse {
    return 'raw' in this.response ? this.response.raw : this.response;
  }

  get isStreaming(): boolean {
    return this.stream !== undefined;
  }

  /** Sends a message ahead of the answer, which turns the response into an event stream. */
  event(json: string): void {
    this.write(`event: message\ndata: ${json}\n\n`);
  }

  /** Turns the response into an event stream, and sends its headers at once. */
  open(headers: HttpResponse['headers'] = {}): void {
    if (this.stream) return;
    const { connection: _connection, ...kept } = headers;
    this.stream = this.openStream(200, { ...kept, ...EVENT_STREAM });
    this.write(':\n\n');
  }

  /** Sends a part of the event stream. */
  write(chunk: string | Uint8Array): void {
    this.stream ??= this.openStream(200, EVENT_STREAM);
    this.stream.add(chunk);
  }

  /** Calls `listener` if the client leaves before it is answered. */
  onAbandon(listener: () => void): void {
    const { raw } = this;
    if (raw.destroyed) return listener();
    if (this.abandonListeners.push(listener) === 1) raw.on('close', () => this.abandon());
  }

  /**
   * Sends the answer at the moment when Nest would send the handler's result, and in its place.
   * Global interceptors can then still set headers, and what they wrap the result in is dropped.
   */
  hold(answer: HttpResponse): void {
    this.held = answer;
    this.replaceSend(() => this.release());
  }

  /** The same for a body that is streamed. If it fails, the connection is broken off. */
  holdStream(headers: HttpResponse['headers'], body: Readable): void {
    const { response } = this;
    this.onAbandon(() => body.destroy());
    this.replaceSend(() => {
      this.restoreSend();
      if ('raw' in response) response.code(200).headers(headers).send(body);
      else pipeline(body, response.writeHead(200, headers), () => {});
    });
  }

  /** Sends the answer that is held. */
  release(): void {
    if (this.held) this.send(this.held);
  }

  send({ status, headers, body, parts }: HttpResponse): void {
    const { response, stream } = this;
    this.restoreSend();
    // A client may be slow to read, and meanwhile nothing is to keep the call's values on the heap.
    this.held = undefined;
    this.abandonListeners.length = 0;
    if (stream) {
      const last = parts?.join('') ?? body;
      if (last !== undefined) this.event(last);
      return stream.end();
    }
    const isFastify = 'raw' in response;
    if (!isFastify && response.headersSent) return;
    const chunks = parts ?? [body ?? ''];
    const length = chunks.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
    const sized = Object.assign({}, headers, { 'content-length': String(length) });
    // Parts are shared by all responses, so they cost nothing unless Fastify needs them joined.
    if (length > SLICE_BYTES && (isFastify || !parts)) {
      const outbox = this.openStream(status, sized);
      for (const chunk of chunks) outbox.add(chunk);
      outbox.end();
    } else if (isFastify) {
      response
        .code(status)
        .headers(headers)
        .send(parts ? joined(parts) : body);
    } else {
      response.writeHead(status, sized);
      for (const part of chunks.slice(0, -1)) response.write(part);
      response.end(chunks.at(-1));
    }
  }

  private abandon(): void {
    if (!this.raw.writableEnded) for (const listener of this.abandonListeners) listener();
  }

  private replaceSend(action: () => void): void {
    const send = () => {
      action();
      return this.response;
    };
    const replaced = this.response as Replaced;
    replaced.send = replaced.json = send;
  }

  private restoreSend(): void {
    const replaced = this.response as Replaced;
    delete replaced.send;
    delete replaced.json;
  }

  // Not reply.hijack(), which would lose the headers that Fastify's hooks have set.
  private openStream(status: number, headers: HttpResponse['headers']): Outbox {
    const { response } = this;
    const outbox = new Outbox(this.raw);
    if ('raw' in response) response.code(status).headers(headers).send(outbox);
    else outbox.pipe(response.writeHead(status, headers));
    return outbox;
  }
}

function joined(parts: (string | Buffer)[]): Buffer {
  return Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part) : part)));
}

/** Answers with JSON that no global interceptor wraps and no cache keeps. */
export function holdJson(response: PlatformResponse, value: unknown): void {
  new Responder(response).hold(jsonResponse(200, value, { 'cache-control': 'no-store' }));
}
