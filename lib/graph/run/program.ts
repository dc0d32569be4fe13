import type { JsonObject } from '../../values/json.js';
import { type CallKind, type Graph, type Step, stepsOf } from '../graph.js';

/** A checked definition with its names settled. A run keeps the one that it started with. */
export interface Program {
  graph: Graph;
  /** What each call leads to, by `<kind>:<name>`. */
  tools: Record<string, string>;
  /** Where it came from. */
  meta?: JsonObject;
}

/** Settles what each of a definition's calls leads to. */
export function programOf(
  graph: Graph,
  kinds: readonly CallKind[],
  resolve: (kind: string, name: string) => string,
): Program {
  const calls = stepsOf(graph).flatMap((step) =>
    kinds
      .filter(({ key }) => Object.hasOwn(step, key))
      .map(({ key }) => [keyOf(key, step), resolve(key, step[key] as string)] as const),
  );
  return { graph, tools: Object.fromEntries(calls) };
}

/** The kinds of call that a program makes. */
export function callKindsOf({ tools }: Program): string[] {
  return [...new Set(Object.keys(tools).map((key) => key.slice(0, key.indexOf(':'))))];
}

/** What a step of a call kind leads to. */
export function targetOf({ tools }: Program, kind: string, step: Step): string {
  return tools[keyOf(kind, step)]!;
}

function keyOf(kind: string, step: Step): string {
  return `${kind}:${step[kind] as string}`;
}
