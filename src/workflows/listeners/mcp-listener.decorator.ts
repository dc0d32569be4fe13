import type { ListenerType } from './listener-event.js';

const LISTENERS = 'nest-durable-mcp:listeners';

/** The options of `@McpListener`. */
export interface ListenerOptions {
  /** Hears only of this workflow, gated tool or agent. A workflow's prefix may be left out. */
  workflow?: string;
}

/** What one `@McpListener` says. */
export interface ListenerDeclaration {
  type: ListenerType;
  options: ListenerOptions;
  key: string | symbol;
  isMethod: boolean;
}

/**
 * Calls a method when a run ends, or when an approval begins or ends. The call is made at least
 * once, on one replica, and again if it throws. A repeat has the same `id`.
 *
 * The method's second parameter is a `StepContext`. Each call counts towards `workflows.concurrency`.
 * A request-scoped provider is created for each call, with a request that has no user or headers.
 *
 * An event that no listener hears costs nothing. Any other takes a transaction, and a run for each
 * listener. Pauses between attempts grow from 2 seconds to an hour.
 *
 * @example
 * ```ts
 * @McpListener('run.failed', { workflow: 'fulfil_order' })
 * alert({ id, run }: RunEndedEvent) {
 *   return this.pager.send(`Run ${run.runId} failed`, { deduplicationKey: id });
 * }
 * ```
 */
export function McpListener(type: ListenerType, options: ListenerOptions = {}): MethodDecorator {
  return (target, key, descriptor) => {
    const isStatic = typeof target === 'function';
    const owner = (isStatic ? target.prototype : target) as object;
    const isMethod = !isStatic && typeof descriptor?.value === 'function';
    const declaration = { type, options, key, isMethod };
    Reflect.defineMetadata(LISTENERS, [...ownListeners(owner), declaration], owner);
  };
}

/** The declarations on a prototype, and those of the methods that it inherits and does not override. */
export function listenersOf(prototype: object | null): ListenerDeclaration[] {
  if (prototype === null || prototype === Object.prototype) return [];
  const inherited = listenersOf(Object.getPrototypeOf(prototype));
  const kept = inherited.filter(({ key }) => !Object.hasOwn(prototype, key));
  return [...kept, ...ownListeners(prototype)];
}

function ownListeners(prototype: object): ListenerDeclaration[] {
  return Reflect.getOwnMetadata(LISTENERS, prototype) ?? [];
}
