import { decodeValue, type Serialized } from '../values/checkpoint.js';
import { checkStep } from './check-step.js';
import { encode } from './encode.js';
import { EngineError } from './engine-error.js';
import { Failures } from './failures.js';
import { Journal } from './journal.js';
import type { Lease } from './lease.js';
import type { EngineOptions, WorkflowDefinition } from './options.js';
import type { Checkpoint, RunEnd, RunHistory, RunRecord } from './records.js';
import { copyPrincipal, toSnapshot, type RunSnapshot } from './snapshot.js';
import { StepAttempt, type StepCall } from './step-attempt.js';
import type { StepContext, StepOptions, WorkflowContext } from './workflow-context.js';

/** Why an execution is over: the run ended, it may be another worker's, or this one is stopping. */
export type Exit = 'ended' | 'lost' | 'yielded';

type Outcome = Omit<RunEnd, 'endedAt'>;

/**
 * One pass of a workflow's method over a run, under one lease. When it exits early, the promises
 * that the method awaits never settle, so no `catch` or `finally` of the user's takes it for a
 * failure.
 */
export class Execution {
  private run: RunRecord;
  private readonly journal: Journal;
  private readonly failures: Failures;
  private readonly names = new Set<string>();
  private readonly attempts = new Map<string, StepAttempt>();
  private undelivered = 0;
  private outcome?: Outcome;
  private draining = false;
  private ending = false;
  private exited = false;

  constructor(
    history: RunHistory,
    readonly lease: Lease,
    private readonly options: EngineOptions,
    private readonly onExit: (exit: Exit) => void,
  ) {
    this.run = history.run;
    this.journal = new Journal(history.checkpoints, lease);
    this.failures = new Failures(this.run.id, options);
    lease.onLost = () => this.exit('lost');
  }

  /** Calls the workflow's method from the top. Never throws. */
  async begin(definition: WorkflowDefinition): Promise<void> {
    try {
      const value = await definition.execute(this.context(), decodeValue(this.run.input));
      const output = encode(value, this.options.valueBytes, "The workflow's result");
      this.outcome ??= { status: 'completed', output };
    } catch (error) {
      this.fail(error);
    }
    this.advance();
  }

  /** Starts no more steps, and yields once those in flight are recorded. */
  drain(): void {
    this.draining = true;
    this.advance();
  }

  /** Stops at once, and aborts the steps in flight. */
  exit(exit: Exit): void {
    if (this.exited) return;
    this.exited = true;
    this.lease.close();
    this.journal.close();
    // The heartbeat is also refused when it arrives just after the run's own end.
    if (exit === 'lost' && !this.ending) {
      this.options.log(`The lease on run ${this.run.id} was lost. Its next owner will resume it.`);
    }
    for (const attempt of this.attempts.values()) attempt.abort();
    this.onExit(exit);
  }

  /** What has been committed of the run, and its steps in flight. */
  snapshot(): RunSnapshot {
    return toSnapshot({ run: this.run, checkpoints: this.journal.checkpoints }, this.running());
  }

  /** When each step in flight started. */
  running(): Map<string, number> {
    return new Map([...this.attempts].map(([name, { startedAt }]) => [name, startedAt]));
  }

  private context(): WorkflowContext {
    return {
      runId: this.run.id,
      principal: copyPrincipal(this.run.principal),
      version: this.run.version,
      step: <T>(name: string, fn: (step: StepContext) => T, options?: StepOptions) => {
        const result = new Promise((resolve, reject) => {
          this.step({ name, fn, options }, resolve, reject);
        });
        // A step may fail while the workflow awaits another, which must not end the process.
        result.catch(() => {});
        return result as Promise<Serialized<Awaited<T>>>;
      },
    };
  }

  private step(call: StepCall, resolve: (value: unknown) => void, reject: (error: Error) => void) {
    if (this.exited || this.draining) return;
    const refusal = this.refusal(call);
    if (refusal) {
      // The run fails even if the code catches this: a retry loop would otherwise never end.
      this.fail(refusal);
      this.journal.defer(() => reject(refusal));
      return this.advance();
    }
    this.names.add(call.name);
    this.undelivered++;
    const deliver = ({ result, failure }: Checkpoint) => {
      this.undelivered--;
      this.attempts.delete(call.name);
      try {
        if (failure) reject(this.failures.toError(failure));
        else resolve(result === undefined ? undefined : decodeValue(result));
      } catch (error) {
        this.fail(error);
      }
      this.advance();
    };
    if (!this.journal.replay(call.name, deliver)) void this.attempt(call, deliver);
  }

  private refusal({ name, fn, options }: StepCall): EngineError | undefined {
    const invalid = checkStep(name, fn, options);
    if (invalid) return invalid;
    if (this.outcome) {
      return new EngineError('run_ended', `Step '${name}' came after its workflow had finished.`);
    }
    if (!this.names.has(name)) return undefined;
    return new EngineError(
      'duplicate_step',
      `The step name '${name}' is used twice in this run. Give each step a name of its own; ` +
        `in a loop, add the item's id.`,
    );
  }

  private async attempt(call: StepCall, deliver: (checkpoint: Checkpoint) => void): Promise<void> {
    if (this.lease.lapsed && !(await this.lease.confirm())) return;
    const attempt = new StepAttempt(this.run.id, call);
    this.attempts.set(call.name, attempt);
    await this.journal.record(await attempt.run(this.options.valueBytes, this.failures), deliver);
  }

  private fail(error: unknown): void {
    if (!this.exited) this.outcome ??= { status: 'failed', failure: this.failures.ofRun(error) };
  }

  /** Decides what follows, once no step is in flight. */
  private advance(): void {
    if (this.undelivered > 0 || this.ending || this.exited) return;
    if (this.outcome) {
      void this.end(this.outcome);
    } else if (this.draining) {
      // The method gets one turn in which to return, in case that was its last step.
      setImmediate(() => {
        if (!this.ending) this.exit('yielded');
      });
    }
  }

  private async end(outcome: Outcome): Promise<void> {
    this.ending = true;
    const end = { ...outcome, endedAt: Date.now() };
    if (!(await this.lease.write((store, fence) => store.end(fence, end)))) return;
    this.run = { ...this.run, ...end };
    this.exit('ended');
  }
}
