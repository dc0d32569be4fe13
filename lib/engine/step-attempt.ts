import { digest } from '../values/digest.js';
import { encode } from './encode.js';
import type { Failures } from './failures.js';
import type { Checkpoint } from './records.js';
import type { StepContext, StepOptions } from './workflow-context.js';

/** One call of `wf.step`. */
export interface StepCall {
  name: string;
  fn: (step: StepContext) => unknown;
  options?: StepOptions;
}

/** One try at a step's function. */
export class StepAttempt {
  readonly startedAt = Date.now();
  private readonly controller = new AbortController();

  constructor(
    private readonly runId: string,
    private readonly call: StepCall,
  ) {}

  /** Calls the function, and gives what is to be recorded of it. */
  async run(valueBytes: number, failures: Failures): Promise<Omit<Checkpoint, 'ordinal'>> {
    const { name, fn } = this.call;
    try {
      const result = encode(await fn(this.context()), valueBytes, `The result of step '${name}'`);
      return { ...this.facts(), status: 'completed', result };
    } catch (error) {
      // What an aborted step throws is never recorded, so it is not worth a line in the log.
      const failure = this.controller.signal.aborted ? undefined : failures.ofStep(name, error);
      return { ...this.facts(), status: 'failed', failure };
    }
  }

  abort(): void {
    this.controller.abort();
  }

  private facts() {
    const { name, options } = this.call;
    const report = options?.report === true;
    return { name, attempts: 1, report, startedAt: this.startedAt, endedAt: Date.now() };
  }

  private context(): StepContext {
    const { runId, call, controller } = this;
    // Getters, because many steps use neither and both cost more than the rest of a step.
    return {
      attempt: 1,
      get idempotencyKey() {
        return digest([runId, call.name]).slice(0, 32);
      },
      get signal() {
        return controller.signal;
      },
    };
  }
}
