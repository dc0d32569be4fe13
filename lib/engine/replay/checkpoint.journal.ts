import { errorMessage } from '../../values/errors.js';
import { EngineError } from '../engine-error.js';
import type { Lease } from '../store/lease.js';
import { type Checkpoint, sizeOf } from '../store/records.js';
import type { Fence, NewRun, OwnerStore } from '../store/run-store.js';
import { DeliveryQueue } from './delivery.queue.js';

/** A checkpoint that has no place in the run's order yet. */
export type NewCheckpoint = Omit<Checkpoint, 'ordinal'>;

/** What a write changes in a step's row. */
export type StepChange = Pick<NewCheckpoint, 'status'> & Partial<NewCheckpoint>;

/** A checkpoint's place in the order. It holds back all later ones until it is used or given up. */
export interface Reservation {
  checkpoint: Checkpoint;
  /** Notes the commit, and has `deliver` called in its turn. */
  committed(deliver: (checkpoint: Checkpoint) => void): void;
  giveUp(): void;
}

/** The runs that are stored together with an approval's row. */
export interface ApprovalFollowUps {
  of(checkpoint: Checkpoint, previous?: Checkpoint): NewRun[];
  onCommit(followUps: NewRun[]): void;
}

/** One run's checkpoints. Whether replayed or new, they reach the workflow in one order. */
export class CheckpointJournal {
  /** How many outcomes the workflow has been given. */
  delivered = 0;
  /** The size of the run's checkpoints, with those that are being written. */
  bytes = 0;
  private readonly sizes = new Map<string, number>();
  private readonly recorded: Map<string, Checkpoint>;
  private readonly deliveries: DeliveryQueue;
  private lastOrdinal: number;

  constructor(
    checkpoints: Checkpoint[],
    private readonly lease: Lease,
    private readonly onCommit: (checkpoint: Checkpoint, previous?: Checkpoint) => void,
    onStrayRejection: (error: unknown) => void,
    private readonly followUps: ApprovalFollowUps,
  ) {
    this.deliveries = new DeliveryQueue(onStrayRejection);
    this.recorded = new Map(checkpoints.map((checkpoint) => [checkpoint.name, checkpoint]));
    this.lastOrdinal = checkpoints.at(-1)?.ordinal ?? 0;
    for (const checkpoint of checkpoints) this.count(checkpoint);
  }

  /** Those that have been committed, in order. */
  get checkpoints(): Checkpoint[] {
    return [...this.recorded.values()].sort((a, b) => a.ordinal - b.ordinal);
  }

  get(name: string): Checkpoint | undefined {
    return this.recorded.get(name);
  }

  /** Delivers a recorded checkpoint in its turn. */
  replay(checkpoint: Checkpoint, deliver: (checkpoint: Checkpoint) => void): void {
    this.deliveries.reserve(checkpoint.ordinal)(() => this.hand(checkpoint, deliver));
  }

  /** Commits a step's outcome, and delivers it once all earlier ones have been committed too. */
  record(fields: NewCheckpoint, deliver: (checkpoint: Checkpoint) => void): Promise<void> {
    const reservation = this.reserve(fields);
    const { checkpoint } = reservation;
    const rewrite = this.recorded.has(checkpoint.name);
    const writing = this.lease.write((store, fence) =>
      this.save(store, fence, checkpoint, rewrite).catch((error: unknown) => {
        if (!store.isRefusal(error)) throw error;
        Object.assign(checkpoint, refused(checkpoint, error));
        return this.save(store, fence, checkpoint, rewrite);
      }),
    );
    return writing.then((isWritten) => (isWritten ? reservation.committed(deliver) : undefined));
  }

  /** Commits the state of a step that has not finished. False when the lease is lost. */
  async note(fields: NewCheckpoint): Promise<boolean> {
    const checkpoint = numbered(fields, ++this.lastOrdinal);
    this.count(checkpoint);
    const written = await this.write(checkpoint);
    if (written) this.keep(checkpoint);
    return written;
  }

  /** The same for a state that holds the app's values. Throws if the store will never take them. */
  async propose(fields: NewCheckpoint): Promise<boolean> {
    const checkpoint = numbered(fields, ++this.lastOrdinal);
    this.count(checkpoint);
    const rewrite = this.recorded.has(checkpoint.name);
    let refusal: string | undefined;
    const isHeld = await this.lease.write((store, fence) =>
      this.save(store, fence, checkpoint, rewrite).catch((error: unknown) => {
        if (!store.isRefusal(error)) throw error;
        refusal = `The database refused to record step '${fields.name.trim()}': ${errorMessage(error)}`;
        return true;
      }),
    );
    if (isHeld && refusal) throw new EngineError('invalid_value', refusal);
    if (isHeld) this.keep(checkpoint);
    return isHeld;
  }

  /** Marks the steps that are waiting as no longer so, but for those that `stays` picks. */
  async withdrawWaits(stays: (checkpoint: Checkpoint) => boolean): Promise<void> {
    const waiting = this.checkpoints.filter((each) => each.status === 'waiting' && !stays(each));
    await Promise.all(waiting.map((each) => this.note({ ...each, status: 'withdrawn' })));
  }

  /** For an outcome that the caller commits itself. */
  reserve(fields: NewCheckpoint): Reservation {
    const checkpoint = numbered(fields, ++this.lastOrdinal);
    this.count(checkpoint);
    const fill = this.deliveries.reserve(checkpoint.ordinal);
    return {
      checkpoint,
      committed: (deliver) => {
        this.keep(checkpoint);
        fill(() => this.hand(checkpoint, deliver));
      },
      giveUp: () => fill(() => {}),
    };
  }

  /** Does something that is not recorded, once all that has been so far is delivered. */
  defer(action: () => void): void {
    // Behind the last checkpoint too, which the code may not have asked for yet.
    this.deliveries.reserve(this.lastOrdinal + 0.5)(action);
  }

  /** Delivers nothing until the returned function is called. */
  pause(): () => void {
    const fill = this.deliveries.reserve(0);
    return () => fill(() => {});
  }

  /** Delivers nothing more. */
  close(): void {
    this.deliveries.stop();
  }

  private hand(checkpoint: Checkpoint, deliver: (checkpoint: Checkpoint) => void): void {
    this.delivered++;
    deliver(checkpoint);
  }

  private count(checkpoint: Checkpoint): void {
    const size = sizeOf(checkpoint);
    this.bytes += size - (this.sizes.get(checkpoint.name) ?? 0);
    this.sizes.set(checkpoint.name, size);
  }

  private write(checkpoint: Checkpoint): Promise<boolean> {
    const rewrite = this.recorded.has(checkpoint.name);
    return this.lease.write((store, fence) => this.save(store, fence, checkpoint, rewrite));
  }

  private save(
    store: OwnerStore,
    fence: Fence,
    checkpoint: Checkpoint,
    rewrite: boolean,
  ): Promise<boolean> {
    if (checkpoint.kind !== 'approval') return store.checkpoint(fence, checkpoint, rewrite);
    const followUps = this.followUps.of(checkpoint, this.recorded.get(checkpoint.name));
    return store.checkpoint(fence, checkpoint, rewrite, followUps).then((isHeld) => {
      if (isHeld) this.followUps.onCommit(followUps);
      return isHeld;
    });
  }

  private keep(checkpoint: Checkpoint): void {
    const previous = this.recorded.get(checkpoint.name);
    this.recorded.set(checkpoint.name, checkpoint);
    this.onCommit(checkpoint, previous);
  }
}

/** What is recorded in place of an outcome that the store will never take. */
function refused({ name, status, detail }: Checkpoint, error: unknown): StepChange {
  const code = 'invalid_value';
  const message = `The database refused the outcome of step '${name.trim()}': ${errorMessage(error)}`;
  return {
    status: 'failed',
    result: undefined,
    report: undefined,
    failure: {
      thrown: { name: 'EngineError', message, code },
      shown: { code, step: name, message },
    },
    // A step that completed has acted, and without its result it cannot be undone.
    detail: status === 'completed' ? { ...detail, classes: undefined, uncertain: true } : detail,
  };
}

// Field by field: spread copies have shapes of their own, which slows all that reads them.
function numbered(fields: NewCheckpoint, ordinal: number): Checkpoint {
  return {
    name: fields.name,
    kind: fields.kind,
    ordinal,
    status: fields.status,
    attempts: fields.attempts,
    result: fields.result,
    report: fields.report,
    failure: fields.failure,
    detail: fields.detail,
    wakeAt: fields.wakeAt,
    answered: fields.answered,
    startedAt: fields.startedAt,
    endedAt: fields.endedAt,
  } satisfies Record<keyof Checkpoint, unknown>;
}
