import type { Lease } from './lease.js';
import type { Checkpoint } from './records.js';
import { Sequencer } from './sequencer.js';

/** One run's checkpoints. Whether replayed or new, they reach the workflow in one order. */
export class Journal {
  private readonly recorded: Map<string, Checkpoint>;
  private readonly sequencer = new Sequencer();
  private lastOrdinal: number;

  constructor(
    checkpoints: Checkpoint[],
    private readonly lease: Lease,
  ) {
    this.recorded = new Map(checkpoints.map((checkpoint) => [checkpoint.name, checkpoint]));
    this.lastOrdinal = checkpoints.at(-1)?.ordinal ?? 0;
  }

  /** Those that have been committed, in order. */
  get checkpoints(): Checkpoint[] {
    return [...this.recorded.values()].sort((a, b) => a.ordinal - b.ordinal);
  }

  /** Delivers a step's checkpoint in its turn. False when it has none. */
  replay(name: string, deliver: (checkpoint: Checkpoint) => void): boolean {
    const checkpoint = this.recorded.get(name);
    if (checkpoint) this.sequencer.reserve(checkpoint.ordinal)(() => deliver(checkpoint));
    return checkpoint !== undefined;
  }

  /** Commits a checkpoint, and delivers it once all earlier ones have been committed too. */
  async record(
    outcome: Omit<Checkpoint, 'ordinal'>,
    deliver: (checkpoint: Checkpoint) => void,
  ): Promise<void> {
    const checkpoint = { ...outcome, ordinal: ++this.lastOrdinal };
    const fill = this.sequencer.reserve(checkpoint.ordinal);
    if (!(await this.lease.write((store, fence) => store.checkpoint(fence, checkpoint)))) return;
    this.recorded.set(checkpoint.name, checkpoint);
    fill(() => deliver(checkpoint));
  }

  /** Delivers something that is not recorded, after all that has been so far. */
  defer(deliver: () => void): void {
    this.sequencer.reserve(this.lastOrdinal)(deliver);
  }

  /** Delivers nothing more. */
  close(): void {
    this.sequencer.stop();
  }
}
