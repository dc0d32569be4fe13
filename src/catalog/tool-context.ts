import type { EntityManager } from 'typeorm';
import type { SchemaSource } from '../../lib/schema/index.js';
import type { Principal } from '../../lib/values/principal.js';
import type { HttpRequest } from '../options/auth-options.js';

/** The severity of a log message, from the lowest up. */
export const LOG_LEVELS = [
  'debug',
  'info',
  'notice',
  'warning',
  'error',
  'critical',
  'alert',
  'emergency',
] as const;

/** The severity of a log message. */
export type LogLevel = (typeof LOG_LEVELS)[number];

/** A request to the client, as MCP has it. */
export interface ClientRequest {
  method: 'elicitation/create' | 'sampling/createMessage' | 'roots/list';
  params?: Record<string, unknown>;
}

/** A DTO class or a Standard Schema, from which TypeScript can tell the type of a value. */
export type TypedSchema<Value> = SchemaSource &
  ((new () => Value) | { '~standard': { types?: { output: Value } } });

/** A form for the caller's own user. */
export interface Elicitation<T> {
  message: string;
  /** Flat fields of text, numbers, booleans and enums. Without it the user only agrees or declines. */
  schema?: TypedSchema<T> | SchemaSource;
  /** Names the question. Default: its place among the call's questions. */
  key?: string;
}

/** What the user did with a form. */
export type Elicited<T> =
  { action: 'accept'; content: T } | { action: 'decline' | 'cancel'; content?: undefined };

/** What `@McpContext()` gives a tool. */
export interface ToolContext {
  readonly principal: Principal;
  /** The id of this call's audit row. */
  readonly callId: string;
  /** A key to hand to services that can ignore a repeat. */
  readonly idempotencyKey: string;
  /** Aborted when the call times out or is cancelled. */
  readonly signal: AbortSignal;
  /** The request as this call's guards saw it. */
  readonly request: HttpRequest;
  /** Reports progress to a client that asked for it. Nothing is sent unless `progress` has risen. */
  progress(progress: number, total?: number, message?: string): void;
  /**
   * Sends a message to a client that listens at this level. A 2025 client listens from `'info'` up
   * until it sets a level, and a 2026 client only when its request names one.
   */
  log(level: LogLevel, data: unknown): void;
  /**
   * Asks the caller's own user. With a current client this throws to end the call, and the method is
   * called again from the top with the answer: so ask before you act, and do not catch what it throws.
   * Questions in one `Promise.all` are asked together. An answer that breaks the schema is asked for
   * again, except from a 2025 client, whose call ends as `invalid`.
   */
  elicit<T = Record<string, unknown>>(question: Elicitation<T>): Promise<Elicited<T>>;
  /** The same for any request that MCP lets a server make. Its result is passed on unchecked. */
  ask(key: string, request: ClientRequest): Promise<unknown>;
  /** Whether this client can be sent such a request. */
  canAsk(method: ClientRequest['method']): boolean;
  /**
   * Runs `work` in a read-only transaction on the tool's `connection`. The manager sends only
   * single reads, and stops working when `work` ends.
   */
  db<T>(work: (manager: EntityManager) => Promise<T>): Promise<T>;
}
