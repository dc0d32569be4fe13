import { EngineError } from '../../engine/index.js';
import type { JsonObject, JsonValue } from '../../values/json.js';
import { type Body, GRAPH_LIMITS } from '../graph.js';
import { isFatal } from './fatal.js';
import { Frame } from './frame.js';
import { computed, type Done, type Visit } from './visit.js';

/** A loop's pass or a branch. */
interface Part {
  prefix: string;
  body: Body;
  variables?: JsonObject;
}

/** Walks a loop's body once for each item. */
export async function foreach(visit: Visit): Promise<Done> {
  const { name, step, host, render } = visit;
  const loop = step.foreach!;
  const items = await computed(host, name, () => itemsOf(render(loop.items), loop.max));
  await host.step(name, () => ({ items: items.length }));
  const passes = items.map((item, index) => ({
    prefix: `${name}[${index}].`,
    body: loop,
    variables: { item, index },
  }));
  return { result: await walkAll(visit, passes, loop.concurrency ?? 1) };
}

/** Walks every branch at once. */
export async function parallel(visit: Visit): Promise<Done> {
  const { name, step, host } = visit;
  const branches = Object.entries(step.parallel!);
  await host.step(name, () => undefined);
  const parts = branches.map(([key, body]) => ({ prefix: `${name}.${key}.`, body }));
  const outputs = await walkAll(visit, parts, parts.length);
  return { result: Object.fromEntries(branches.map(([key], index) => [key, outputs[index]])) };
}

function itemsOf(value: JsonValue, max: number = GRAPH_LIMITS.defaultItems): JsonValue[] {
  if (!Array.isArray(value)) throw new EngineError('wrong_type', 'foreach.items gave no list.');
  if (value.length <= max) return value;
  const message = `foreach.items gave ${value.length} items, and foreach.max is ${max}.`;
  throw new EngineError('too_many_items', message);
}

async function walkAll(visit: Visit, parts: Part[], concurrency: number): Promise<JsonValue[]> {
  const hasErrorRoute = visit.step.routes?.error !== undefined;
  const nesting = { outer: visit.frame, hasErrorRoute, siblings: { hasFailed: false } };
  const outputs: JsonValue[] = [];
  const failures: unknown[] = [];
  const queue = parts.entries();
  const work = async () => {
    for (const [index, { prefix, body, variables }] of queue) {
      const frame = new Frame(prefix, { ...nesting, variables });
      try {
        outputs[index] = await visit.walk(body, frame);
      } catch (error) {
        nesting.siblings.hasFailed = true;
        failures.push(error);
        // A run that is to go on must leave no step behind. One that fails need not wait for any.
        if (!frame.isCaught || isFatal(error)) throw error;
        return;
      }
    }
  };
  await Promise.all(Array.from({ length: concurrency }, work));
  if (failures.length > 0) throw failures[0];
  return outputs;
}
