import type { WorkflowContext } from './workflow-context.js';

/** A workflow as the engine knows it. */
export interface WorkflowDefinition {
  name: string;
  /** This process takes only runs that were started at or below this version. */
  version: number;
  execute(wf: WorkflowContext, input: unknown): Promise<unknown>;
}

/** The engine's settings, and what it needs from its host. */
export interface EngineOptions {
  /** Milliseconds for which a run stays with a worker that has gone silent. */
  lease: number;
  /** How many runs this process executes at once. */
  concurrency: number;
  /** When false, runs are only started and read here, and other processes execute them. */
  worker: boolean;
  /** The largest input, step result or output, as stored. */
  valueBytes: number;
  /** The message that a caller may see for an error, or `undefined` to mask it. */
  publicMessage(error: unknown): string | undefined;
  /** Takes masked errors, and the engine's own troubles. */
  log(message: string, error?: unknown): void;
}
