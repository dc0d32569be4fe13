import { IncomingMessage, type ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import type { HttpRequest } from '../../options/auth-options.js';
import type { Route } from '../target.js';

/** Middleware to do without, by class or function. */
export type Skipped = ReadonlySet<unknown>;

/** A request that is to pass middleware. */
export interface Trip {
  request: HttpRequest;
  /** A request to the endpoint has none. */
  route?: Route;
  skipped: Skipped;
  /** Shared with the response that guards and interceptors get. */
  locals: object;
}

/** A request and a response that goes nowhere. */
export interface Exchange {
  /** Missing until something has asked for it. */
  raw?: ServerResponse;
  /** Runs one step, which calls `next` unless it answers. */
  take(step: number, next: (error?: unknown) => void): void;
  /** Does what the platform does once a response has been sent. */
  afterwards?(): void;
}

/** The middleware that one request has before it. */
export interface Course {
  readonly steps: number;
  /** `onAnswer` gets what middleware answers with, as an error. */
  open(onAnswer: (error: unknown) => void): Exchange;
  /** Called once the request has passed. */
  leave(): void;
}

/** A request that nothing of the app's has seen yet. On Express, `request` is `raw`. */
export interface Arrival {
  request: HttpRequest;
  raw: IncomingMessage;
  response: ServerResponse;
}

/** What acts on some requests before all of the app's middleware. */
export interface Receiver {
  takes(request: HttpRequest): boolean;
  /** Gives false if it has answered. Must not reject. */
  receive(arrival: Arrival): Promise<boolean>;
}

/** How Express or Fastify runs middleware. */
export interface Platform {
  /** Notes what has been mounted so far. It is last called before Nest registers its routes. */
  note?(): void;
  /** Loads what has been registered but not yet mounted. */
  load?(): Promise<void>;
  /** Shows `receiver` the requests that the route at `path` is going to get, and no others. */
  receive(path: string, receiver: Receiver): void;
  /** A request of the platform's own kind, for work that no request has brought. */
  blank(fields: HttpRequest): object;
  /** May be nothing if no middleware applies. With `isFine`, the steps are as small as they can be. */
  courseOf(trip: Trip, isFine: boolean): Course | undefined;
}

/** A request that came by no connection, and so has no address. */
export function blankMessage({ method, url, headers }: HttpRequest): IncomingMessage {
  const message = new IncomingMessage(new Socket());
  const version = { httpVersion: '1.1', httpVersionMajor: 1, httpVersionMinor: 1 };
  message.push(null);
  return Object.assign(message, version, { method, url, headers, complete: true });
}

/** Gives an object properties of its own, whatever accessors it inherits. */
export function define(object: object, fields: Record<PropertyKey, unknown>): void {
  for (const key of Reflect.ownKeys(fields)) {
    const descriptor = { value: fields[key], writable: true, enumerable: true, configurable: true };
    Object.defineProperty(object, key, descriptor);
  }
}
