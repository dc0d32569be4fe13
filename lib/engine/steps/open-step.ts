import { ClassMarker } from '../../values/class.marker.js';
import { digest } from '../../values/digest.js';
import { EngineError } from '../engine-error.js';
import type { NewCheckpoint, StepChange } from '../replay/checkpoint.journal.js';
import type { StepOptions } from '../step-options.js';
import { encode } from '../store/encode.js';
import {
  type Checkpoint,
  sizeOf,
  type StepDetail,
  type StepFailure,
  type StepKind,
  undoName,
} from '../store/records.js';
import type { PassContext } from './pass-context.js';

/** A value this small is stored even in a full run, so that the run can still put things right. */
const ALWAYS_STORED = 1024;

/** One step that has no outcome yet, and its row. It counts as activity until it is delivered. */
export class OpenStep {
  /** How many attempts have been used. */
  attempts: number;
  readonly detail: StepDetail;
  private readonly startedAt: number;

  constructor(
    readonly pass: PassContext,
    readonly name: string,
    readonly kind: StepKind,
    readonly options: StepOptions,
    readonly deliver: (checkpoint: Checkpoint) => void,
  ) {
    const { recorded } = this;
    const resumed = recorded?.status === 'reset' ? undefined : recorded;
    this.attempts = resumed?.attempts ?? 0;
    this.startedAt = resumed?.startedAt ?? Date.now();
    this.detail = { ...recorded?.detail };
    if (options.undo) this.detail.undoable = true;
    if (options.optional) this.detail.optional = true;
  }

  /** Its row as last committed. */
  get recorded(): Checkpoint | undefined {
    return this.pass.journal.get(this.name);
  }

  /** The same for all attempts at it, until a retry makes it a new piece of work. */
  get key(): string {
    const undone = this.kind === 'undo' ? this.name.slice(undoName('').length) : this.name;
    const round = this.pass.journal.get(undone)?.detail.round ?? 0;
    // An attempt under a former name may have acted and left no row, so a rename keeps the key.
    const name = [this.options.formerly ?? []].flat()[0] ?? this.name;
    return digest([this.pass.run.id, name, round]).slice(0, 32);
  }

  /** Whether it may begin an attempt or a wait. */
  get mayGoOn(): boolean {
    return !this.pass.isLeaving && (!this.pass.hasOutcome || this.kind === 'undo');
  }

  toCheckpoint(change: StepChange): NewCheckpoint {
    const { name, kind, attempts, startedAt } = this;
    return { name, kind, attempts, startedAt, detail: { ...this.detail }, ...change };
  }

  /** Records a state that is not its last. False when the lease is lost. Throws if it is refused. */
  async note(change: StepChange): Promise<boolean> {
    try {
      return await this.pass.journal.propose(this.toCheckpoint(change));
    } catch (error) {
      // Or else the record of its failure would be refused too.
      const { question, events } = this.recorded?.detail ?? {};
      Object.assign(this.detail, { question, events });
      throw error;
    }
  }

  /** The outcome for a result. Throws if the result cannot be stored. */
  completion(value: unknown, maxBytes = this.pass.options.checkpointBytes): StepChange {
    const what = `The result of step '${this.name.trim()}'`;
    const { presenter } = this.pass.failures;
    const marker = new ClassMarker(presenter.serializeOptions);
    const result = encode(value, maxBytes, what, marker.visit);
    const shown =
      this.options.report &&
      (presenter.show ? encode(presenter.show(value), Infinity, what) : result);
    this.checkRoom(sizeOf({ result, report: shown || undefined }), what);
    const classes = marker.marks();
    const change: StepChange = {
      status: 'completed',
      result,
      report: shown || undefined,
      endedAt: Date.now(),
    };
    if (classes) change.detail = { ...this.detail, classes };
    return change;
  }

  /** Throws if the run has no room for a value of this size. */
  checkRoom(bytes: number, what: string): void {
    const { journal, options } = this.pass;
    if (bytes <= ALWAYS_STORED || this.kind === 'undo') return;
    if (journal.bytes + bytes <= options.runBytes) return;
    throw new EngineError(
      'invalid_value',
      `${what} cannot be stored. A run's checkpoints may have ${options.runBytes} bytes in all (limits.runBytes). Return ids in place of large values, or split the work among child workflows.`,
    );
  }

  /** Records its outcome, and gives that to the workflow. */
  finish(change: StepChange): Promise<void> {
    this.attempts ||= 1;
    return this.pass.journal.record(this.toCheckpoint(change), this.deliver);
  }

  failWith(failure: StepFailure): Promise<void> {
    return this.finish({ status: 'failed', failure, endedAt: Date.now() });
  }

  async fail(error: unknown): Promise<void> {
    await this.failWith((await this.pass.failures.ofStep(this.name, error)).failure);
  }

  /** Leaves it without an outcome in this pass. */
  abandon(): void {
    this.pass.block();
    this.pass.activity.leave();
  }
}
