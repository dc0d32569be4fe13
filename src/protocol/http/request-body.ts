import type { ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import { isPromise } from 'node:util/types';
import { recordOr } from '../../../lib/schema/plain.js';
import { errorResponse, type HttpResponse } from '../../host/http/http-response.js';
import type { HttpRequest } from '../../options/auth-options.js';
import type { Settings } from '../../options/settings.js';
import { MessageBudget, type Rejection } from '../message.budget.js';
import { BodyCollector } from './body.collector.js';

const BODY = Symbol('body');
const UTF8 = new TextDecoder('utf-8', { fatal: true });
/** How long after its answer a request still counts, if its client is slow to read. */
const LINGER_MS = 1000;

/** A request's parsed body, or why it has none. */
export type Body = { value?: unknown; fault?: { message: string; answer: HttpResponse } };

type ReadRequest = HttpRequest & { [BODY]?: Body };

/** Reads bodies in place of the app's parser, whose limit is for its REST routes. */
export class BodyReader {
  private readonly collector: BodyCollector;
  private readonly budget: MessageBudget;
  /** The work on each request that has a large body. It may outlast the connection. */
  private readonly work = new WeakMap<HttpRequest, { done: Promise<void>; linger: () => void }>();

  constructor(limits: Settings['limits']) {
    this.collector = new BodyCollector(limits.argumentBytes);
    this.budget = new MessageBudget(limits);
  }

  /** Gives the parsed body. A fault is kept for later, so that the caller is authenticated first. */
  async read(request: ReadRequest, stream: Readable, response: ServerResponse): Promise<unknown> {
    const body = await this.collector.collect(stream, async (bytes) => {
      if ('status' in bytes) return rejected(bytes);
      const admitting = this.budget.admit(bytes);
      const room = isPromise(admitting) ? await admitting : admitting;
      if ('status' in room) return rejected(room);
      if (room.release) this.releaseAfter(request, response, room.release);
      return parse(bytes, request);
    });
    request[BODY] = body;
    return body.value;
  }

  /** Counts a request's body as held until `work` has ended, even if its client leaves. */
  holdDuring<T>(request: HttpRequest, work: Promise<T>): Promise<T> {
    const held = this.work.get(request);
    if (held) {
      held.done = work.then(held.linger, held.linger);
    }
    return work;
  }

  private releaseAfter(request: HttpRequest, response: ServerResponse, release: () => void): void {
    if (response.destroyed) {
      release();
      throw new Error('The client has left.');
    }
    let timer: NodeJS.Timeout | undefined;
    const forget = () => {
      clearTimeout(timer);
      // A session or an idle connection may keep the request for much longer.
      if (response.headersSent) Object.assign(request, { body: undefined, [BODY]: {} });
      release();
    };
    const linger = () => void (timer = setTimeout(forget, LINGER_MS).unref());
    const held = { done: Promise.resolve(), linger };
    this.work.set(request, held);
    response.once('close', () => void held.done.then(forget));
  }
}

/** The body that `BodyReader` has read, or else the one that the platform has. */
export function bodyOf(request: ReadRequest): Body {
  return request[BODY] ?? { value: request.body };
}

/** The tool that a request calls, for the audit row of one that is turned away. */
export function toolNamedIn(request: HttpRequest): string | undefined {
  const messages = [bodyOf(request).value].flat().map(recordOr);
  const { name } = recordOr(messages.find(({ method }) => method === 'tools/call')?.params);
  return typeof name === 'string' ? name : undefined;
}

function rejected({ status, message }: Rejection): Body {
  const headers = status === 503 ? { 'retry-after': '1' } : undefined;
  return { fault: { message, answer: errorResponse(status, message, { headers }) } };
}

function parse(bytes: Buffer, { headers }: HttpRequest): Body {
  if ((headers['content-encoding'] ?? 'identity') !== 'identity') {
    return fault(415, 'A compressed request is not accepted.');
  }
  try {
    return { value: JSON.parse(UTF8.decode(bytes)) };
  } catch {
    return fault(400, 'Parse error: the body is not valid JSON in UTF-8.', -32700);
  }
}

function fault(status: number, message: string, code?: number): Body {
  return { fault: { message, answer: errorResponse(status, message, { code }) } };
}
