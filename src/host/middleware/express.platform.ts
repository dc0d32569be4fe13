import { ServerResponse } from 'node:http';
import type { AbstractHttpAdapter } from '@nestjs/core';
import type { HttpRequest } from '../../options/auth-options.js';
import { mountFirst, ownMiddlewareOf } from '../http/mount-first.js';
import { isAt } from '../http/own-parser.js';
import { deferResponse } from '../request-view.js';
import { isIdleHook } from './adapter-hooks.js';
import { captureAnswer } from './answer.js';
import {
  blankMessage,
  type Course,
  define,
  type Exchange,
  type Platform,
  type Receiver,
  type Trip,
} from './platform.js';

/** Nest's body parsers and CORS, which it mounts at the root. */
export const LEFT_OUT = /^((json|urlencoded|raw|text)Parser|corsMiddleware)$/;
const ERROR_HANDLER_ARITY = 4;

interface Layer {
  name: string;
  /** Whether it is mounted at the root. */
  slash: boolean;
  handle: (...args: never[]) => unknown;
  route?: { path: unknown; _handlesMethod(method?: string): boolean };
  match(path: string): unknown;
}

interface Router {
  stack: Layer[];
  handle(request: object, response: object, done: (error?: unknown) => void): void;
}

interface Express {
  router: Router;
  request: object;
  response: object;
}

type ResponseClass = new (request: object) => ServerResponse;

/** Has Express's own router run those of its layers that come before Nest's routes. */
export class ExpressPlatform implements Platform {
  private readonly app: Express;
  private layers: Layer[] = [];
  private readonly Response: ResponseClass;

  constructor(private readonly adapter: AbstractHttpAdapter) {
    this.app = adapter.getInstance<Express>();
    this.Response = responseClassOn(this.app.response);
  }

  note(): void {
    const own = ownMiddlewareOf(this.adapter);
    this.layers = this.app.router.stack.filter(
      ({ name, slash, handle }) => !(slash && LEFT_OUT.test(name)) && !own.has(handle),
    );
  }

  receive(path: string, receiver: Receiver): void {
    mountFirst(this.adapter, (raw, response, next) => {
      if (!isAt(path, raw.url) || !receiver.takes(raw) || this.routeOf(raw) !== path) return next();
      void receiver.receive({ request: raw, raw, response }).then((goesOn) => goesOn && next());
    });
  }

  blank(fields: HttpRequest): object {
    return Object.setPrototypeOf(blankMessage(fields), this.app.request) as object;
  }

  courseOf(trip: Trip, isFine: boolean): Course {
    const { request, skipped } = trip;
    const layers = this.layers.filter(
      ({ handle }) => !skipped.has(handle) && !isIdleHook(this.adapter, handle),
    );
    if (layers.length === 0) return this.emptyCourse(trip);
    const [path = '/'] = (request.url ?? '/').split('?', 1);
    const applies = (each: Layer) => each.handle.length !== ERROR_HANDLER_ARITY && each.match(path);
    if (!layers.some(applies)) return this.emptyCourse(trip);

    const routers = isFine
      ? layers.map((layer) => this.routerOf([layer]))
      : [this.routerOf(layers)];
    // The router writes over `route`, and gives mounted middleware a `path` of its own.
    const kept = ['route', 'path', 'res'].filter((key) => Object.hasOwn(request, key));
    const fields = Object.fromEntries(kept.map((key) => [key, Reflect.get(request, key)]));
    Reflect.deleteProperty(request, 'path');
    return {
      steps: routers.length,
      open: (onAnswer) => {
        const raw = this.attachResponse(trip, onAnswer);
        return {
          raw,
          take: (step, next) => routers[step]?.handle(request, raw, next),
        };
      },
      leave: () => define(request, fields),
    };
  }

  // Guards and handlers get the same request as after middleware, but its costly `res` is made late.
  private emptyCourse(trip: Trip): Course {
    const { request } = trip;
    const open = (onAnswer: (error: unknown) => void) => {
      const exchange: Exchange = { take: (_step, next) => next() };
      const make = () => (exchange.raw = this.attachResponse(trip, onAnswer));
      if (!deferResponse(request, make) && !Object.hasOwn(request, 'res')) make();
      return exchange;
    };
    (request as { originalUrl?: string }).originalUrl ??= request.url;
    return { steps: 0, open, leave: () => {} };
  }

  private attachResponse(
    { request, locals }: Trip,
    onAnswer: (error: unknown) => void,
  ): ServerResponse {
    const response = new this.Response(request);
    captureAnswer(Object.assign(response, { locals }), onAnswer);
    define(request, { res: response });
    return response;
  }

  // An earlier route, such as `GET /:slug`, gets the request. Nest mounts middleware as routes too.
  private routeOf({ method, url = '/' }: HttpRequest): unknown {
    const [path = '/'] = url.split('?', 1);
    return this.app.router.stack.find(
      (layer) =>
        layer.route?._handlesMethod(method) && layer.match(path) && !this.layers.includes(layer),
    )?.route?.path;
  }

  private routerOf(stack: Layer[]): Router {
    return Object.assign(Object.create(this.app.router) as Router, { stack });
  }
}

// Setting the prototype of each response afterwards, as Express does, makes it several times dearer.
function responseClassOn(prototype: object): ResponseClass {
  function Response(this: ServerResponse, request: object): void {
    Reflect.apply(ServerResponse, this, [request]);
  }
  return Object.assign(Response, { prototype }) as unknown as ResponseClass;
}
