import { decodeValue } from '../../values/checkpoint.js';
import { type Checkpoint, type RunEnd, undoName } from '../records.js';
import type { Pass } from './pass.js';
import { callFunction } from './step-kinds.js';
import type { Steps } from './steps.js';

/** How a run's method ended, or what ended it. */
export type Outcome = Omit<RunEnd, 'endedAt' | 'undo'>;

/** What is left to do once a run's outcome is settled. Its promises never settle if the pass exits. */
export class Conclusion {
  constructor(
    private readonly pass: Pass,
    private readonly steps: Steps,
  ) {}

  /** Stops what the run has left open, undoes it if it did not complete, and gives its end. */
  async reach(outcome: Outcome): Promise<RunEnd> {
    const { checkpoints } = this.pass.journal;
    await withdrawWaits(
      this.pass,
      checkpoints.filter(({ kind }) => kind !== 'undo'),
    );
    const mayHaveChildren =
      outcome.failure ??
      (this.steps.hasChildren || checkpoints.some(({ kind }) => kind === 'child'));
    const children = mayHaveChildren ? await this.cancelChildren() : [];
    if (outcome.failure) {
      const undo = await this.undo(checkpoints, outcome, children);
      return { ...outcome, undo, endedAt: Date.now() };
    }
    const isPartial = checkpoints.some(
      ({ status, detail }) => status === 'failed' && detail.optional,
    );
    return { ...outcome, status: isPartial ? 'partial' : 'completed', endedAt: Date.now() };
  }

  private async cancelChildren(): Promise<string[]> {
    const { pass } = this;
    const children = await pass.lease.read(async (store, { runId }) => {
      const ids = await store.liveChildren(runId);
      for (const id of ids) await pass.cancelRun(id);
      return ids;
    });
    return children ?? [];
  }

  private async undo(
    checkpoints: Checkpoint[],
    { failure }: Outcome,
    children: string[],
  ): Promise<RunEnd['undo']> {
    const { lease, waits, run } = this.pass;
    const undoable = checkpoints.filter(
      ({ name, detail }) => detail.undoable ?? this.steps.met.get(name)?.undo,
    );
    const finished = undoable.filter(({ status }) => status === 'completed').reverse();
    const isUncertain = undoable.some(
      ({ status, detail }) => status === 'running' || (status !== 'completed' && detail.uncertain),
    );
    if (finished.length === 0) return isUncertain ? 'incomplete' : undefined;

    // From here on the run must not go forward again, whatever a later version of its code does.
    if (!run.failure) await lease.write((store, fence) => store.decide(fence, failure!));
    // Its children came later than its finished steps, so they are undone first.
    for (const childId of children) await waits.until({ childId });
    let isComplete = !isUncertain;
    for (const step of finished) isComplete = (await this.undoStep(step)) && isComplete;
    return isComplete ? 'complete' : 'incomplete';
  }

  private async undoStep({ name, result, kind }: Checkpoint): Promise<boolean> {
    const { undo, retry, timeout } = this.steps.met.get(name) ?? {};
    if (!undo) return this.pass.journal.get(undoName(name))?.status === 'completed';
    const value = result === undefined ? undefined : decodeValue(result);
    const undoing = this.steps.request({
      name: undoName(name),
      kind: 'undo',
      options: kind === 'child' ? {} : { retry, timeout },
      check() {},
      perform: (slot) =>
        callFunction(slot, async (step) => {
          await undo(value as never, step);
        }),
    });
    // The step counts as activity while it has something to do, and this does not.
    this.pass.activity.leave();
    const isUndone = await undoing.then(
      () => true,
      () => false,
    );
    this.pass.activity.enter();
    return isUndone;
  }
}

/** Marks those of these steps that are waiting as no longer so. */
export async function withdrawWaits({ journal }: Pass, checkpoints: Checkpoint[]): Promise<void> {
  const waiting = checkpoints.filter(({ status }) => status === 'waiting');
  await Promise.all(
    waiting.map((checkpoint) => journal.note({ ...checkpoint, status: 'withdrawn' })),
  );
}
