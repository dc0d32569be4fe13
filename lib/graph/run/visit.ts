import type { JsonValue } from '../../values/json.js';
import type { Render } from '../expressions/index.js';
import type { Body, Step, Template } from '../graph.js';
import type { Frame } from './frame.js';
import type { GraphHost } from './graph-host.js';
import type { Program } from './program.js';
import type { State } from './state.js';

/** One visit to a step, and what its kind needs to perform it. */
export interface Visit {
  /** Of its checkpoint. */
  name: string;
  kind: string;
  step: Step;
  frame: Frame;
  host: GraphHost;
  program: Program;
  state: State;
  render(this: void, template: Template): JsonValue;
  /** For templates that are rendered in a row, and so must share one budget. */
  renderer(this: void): Render;
  /** Walks a body, and gives its output. */
  walk(this: void, body: Body, frame: Frame): Promise<JsonValue>;
}

/** What came of a step that has not failed. */
export interface Done {
  result?: unknown;
  /** Default `ok`. */
  outcome?: string;
  /** The next step, where the step chooses it without a route. */
  goto?: string;
}

/**
 * Computes a value now, where every replay computes the same, and not inside a step, where other
 * branches may have changed the state. A failure is recorded as that of the step `name`.
 */
export async function computed<T>(host: GraphHost, name: string, compute: () => T): Promise<T> {
  try {
    return compute();
  } catch (error) {
    await host.step(name, () => Promise.reject(error));
    throw error;
  }
}

/** Like `computed`, and the value is the step's checkpoint. */
export async function recorded<T>({ host, name }: Visit, compute: () => T): Promise<T> {
  const value = await computed(host, name, compute);
  return (await host.step(name, () => value)) as T;
}
