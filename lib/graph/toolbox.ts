import type { JsonSchema } from '../schema/index.js';
import type { CallKind } from './graph.js';

/** Something that a step can call. A schema that is absent is unknown, and nothing is held to it. */
export interface Capability {
  inputSchema?: JsonSchema;
  /** Of what `steps.<id>` gives. */
  resultSchema?: JsonSchema;
}

/** What the steps of a definition may call. */
export interface Toolbox {
  kinds: readonly CallKind[];
  /** `sources` is the definition's own, as far as it is well formed. */
  find(kind: string, name: string, sources: Record<string, string>): Capability | undefined;
  /** As a step would write them, also under the logical `sources` that are given. */
  names(kind: string, sources?: Record<string, string>): string[];
}
