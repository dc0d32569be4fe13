import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import type { AbstractHttpAdapter } from '@nestjs/core';
import type { HttpRequest } from '../../options/auth-options.js';
import { mountFirst } from './mount-first.js';

interface FastifyRoute {
  url: string;
  bodyLimit?: number;
  preParsing?: unknown;
  preValidation?: unknown;
}

interface Fastify {
  addHook(name: 'onRoute', hook: (route: FastifyRoute) => void): void;
}

/** Whether a request's URL is the endpoint's, by the rules of Express, the looser of the routers. */
export function isAt(path: string, url = ''): boolean {
  return (
    url.slice(0, path.length).toLowerCase() === path.toLowerCase() &&
    /^\/?(\?|$)/.test(url.slice(path.length))
  );
}

/** Reads a request's body from its stream, and gives what is to be `request.body`. */
export type ReadBody = (
  request: HttpRequest,
  stream: Readable,
  response: ServerResponse,
) => Promise<unknown>;

/** Has the bodies that are sent to `path` read by `read`. Call it before routes are registered. */
export function mountOwnParser(adapter: AbstractHttpAdapter, path: string, read: ReadBody): void {
  if (adapter.getType() === 'express') onExpress(adapter, path, read);
  if (adapter.getType() === 'fastify') onFastify(adapter.getInstance(), path, read);
}

// The app's parser was mounted before any module could act, and skips a body that has been read.
function onExpress(adapter: AbstractHttpAdapter, path: string, read: ReadBody): void {
  mountFirst(adapter, function mcpBodyParser(request, response, next) {
    if (request.method !== 'POST' || !isAt(path, request.url) || request.readableEnded)
      return next();
    read(request, request, response).then(
      (body) => {
        const parsed = request as { body?: unknown; _body?: boolean };
        parsed.body = body;
        parsed._body = true;
        next();
      },
      () => response.destroy(),
    );
  });
}

function onFastify(app: Fastify, path: string, read: ReadBody): void {
  const bodies = new WeakMap<HttpRequest, unknown>();
  const parse = async (request: HttpRequest, reply: { raw: ServerResponse }, payload: Readable) => {
    const { method, headers } = request;
    // Some clients send the same headers with every request, and Fastify refuses empty JSON.
    if (method === 'DELETE' && !Number(headers['content-length']) && !headers['transfer-encoding'])
      delete headers['content-type'];
    if (method !== 'POST') return payload;
    bodies.set(request, await read(request, payload, reply.raw));
    const receivedEncodedLength = Number(request.headers['content-length'] ?? 0);
    if (request.headers['content-length'] === '0') delete request.headers['content-length'];
    return Object.assign(Readable.from([Buffer.from('{}')]), { receivedEncodedLength });
  };
  const expose = async (request: HttpRequest) => {
    if (bodies.has(request)) request.body = bodies.get(request);
    bodies.delete(request);
  };
  app.addHook('onRoute', (route) => {
    if (route.url !== path) return;
    route.bodyLimit = Number.MAX_SAFE_INTEGER;
    route.preParsing = [parse, route.preParsing ?? []].flat();
    route.preValidation = [expose, route.preValidation ?? []].flat();
  });
}
