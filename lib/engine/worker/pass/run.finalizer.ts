import { decodeValue } from '../../../values/checkpoint.js';
import { blamedStep } from '../../replay/retry-plan.js';
import type { PassContext } from '../../steps/pass-context.js';
import { callFunction } from '../../steps/run-attempts.js';
import type { StepRunner } from '../../steps/step.runner.js';
import { encode } from '../../store/encode.js';
import {
  type Checkpoint,
  HOLD,
  type RunEnd,
  type RunFailure,
  undoName,
} from '../../store/records.js';
import type { HistoryGuard } from './history.guard.js';

/** How a run's method ended, or what ended it. */
export type RunOutcome = Omit<RunEnd, 'endedAt' | 'undo'>;

/** Does what is left to do once a run's outcome is settled. */
export class RunFinalizer {
  private isDecided: boolean;

  constructor(
    private readonly pass: PassContext,
    private readonly steps: StepRunner,
    private readonly guard: HistoryGuard,
  ) {
    this.isDecided = pass.run.failure !== undefined;
  }

  /** Stops what the run has left open, undoes it if it did not complete, and gives its end. */
  async finalize(outcome: RunOutcome): Promise<RunEnd> {
    const { checkpoints } = this.pass.journal;
    await this.pass.journal.withdrawWaits(
      ({ kind, name }) => kind === 'undo' && name !== HOLD.name,
    );
    if (outcome.failure) {
      const failure =
        outcome.status === 'failed'
          ? keepUnknownOutcome(outcome.failure, checkpoints)
          : outcome.failure;
      const undo = await this.undoAll(failure);
      return { ...outcome, failure, undo, endedAt: Date.now() };
    }
    if (this.steps.hasChildren || checkpoints.some(({ kind }) => kind === 'child'))
      await cancelChildren(this.pass);
    const isPartial = checkpoints.some(
      ({ status, detail }) => status === 'failed' && detail.optional,
    );
    const status = isPartial ? 'partial' : 'completed';
    return { status, output: outcome.output, endedAt: Date.now() };
  }

  private async undoAll(failure: RunFailure): Promise<RunEnd['undo']> {
    const { pass, steps } = this;
    await this.findUnreachedUndos();
    // Its open children came later than its finished steps, so they are undone first.
    const live = await cancelChildren(pass);
    if (live.length > 0) await this.decide(failure);
    const results = await this.awaitChildren(live);

    const undoable = pass.journal.checkpoints.filter(
      ({ name, detail }) => detail.undoable ?? steps.requested.get(name)?.options?.undo,
    );
    if (undoable.some(mayHaveActed)) results.push(false);
    for (const step of undoable.filter(({ status }) => status === 'completed').reverse()) {
      await this.decide(failure);
      results.push(await this.undo(step));
    }
    if (results.length === 0) return undefined;
    return results.every(Boolean) ? 'complete' : 'incomplete';
  }

  /** The replay stops at a step that a deploy has added, but the steps beyond it are undone too. */
  private async findUnreachedUndos(): Promise<void> {
    const { requested } = this.steps;
    const names = this.pass.journal.checkpoints
      .filter(({ name, detail }) => detail.undoable && !requested.has(name))
      .map(({ name }) => name);
    if (names.length === 0) return;
    for (const [name, request] of await this.guard.findBeyondNewSteps(names))
      if (!requested.has(name)) requested.set(name, request);
  }

  /** Gives, for each open child that had something to undo, whether all of that was undone. */
  private async awaitChildren(live: string[]): Promise<boolean[]> {
    const open = this.pass.journal.checkpoints.filter(
      ({ kind, status }) => kind === 'child' && status === 'withdrawn',
    );
    const rows = new Map(open.map((row) => [row.detail.childId!, row]));
    const results: boolean[] = [];
    for (const childId of new Set([...rows.keys(), ...live])) {
      const { child } = await this.pass.waits.until({ childId });
      const row = rows.get(childId);
      if (child?.undo) results.push(child.undo === 'complete');
      if (child && !child.failure && row && !(await this.completeChildStep(row, child.output!)))
        results.push(false);
    }
    return results;
  }

  // A child that finished before the cancel reached it is a finished step, to be undone like one.
  private async completeChildStep(row: Checkpoint, output: string): Promise<boolean> {
    const read = this.steps.requested.get(row.name)?.read;
    if (!read) return !row.detail.undoable;
    try {
      const result = encode(await read(decodeValue(output)), Infinity, 'Its output');
      const ended = { ...row, attempts: 1, result, wakeAt: undefined, endedAt: Date.now() };
      return await this.pass.journal.note({ ...ended, status: 'completed' });
    } catch {
      return !row.detail.undoable;
    }
  }

  // From here on the run must not go forward again, whatever a later version of its code does.
  private async decide(failure: RunFailure): Promise<void> {
    if (this.isDecided) return;
    this.isDecided = await this.pass.lease.write((store, fence) => store.decide(fence, failure));
  }

  private async undo({ name, result, kind }: Checkpoint): Promise<boolean> {
    const { undo, retry, timeout } = this.steps.requested.get(name)?.options ?? {};
    if (!undo) return this.pass.journal.get(undoName(name))?.status === 'completed';
    const value = result === undefined ? undefined : decodeValue(result);
    const undoing = this.steps.request({
      name: undoName(name),
      kind: 'undo',
      options: kind === 'child' ? {} : { retry, timeout },
      check() {},
      perform: (step) =>
        callFunction(step, async (context) => {
          await undo(value as never, context);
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

/** Cancels a run's children that have not ended, and gives their ids. */
export async function cancelChildren(pass: PassContext): Promise<string[]> {
  const children = await pass.lease.read(async (store, { runId }) => {
    const ids = await store.liveChildren(runId);
    for (const id of ids) await pass.children.cancel(id);
    return ids;
  });
  return children ?? [];
}

function mayHaveActed({ status, detail }: Checkpoint): boolean {
  return status === 'running' || (status !== 'completed' && detail.uncertain === true);
}

// Code that turns an unknown outcome into an error of its own must not make a retry look safe.
function keepUnknownOutcome(failure: RunFailure, checkpoints: Checkpoint[]): RunFailure {
  const shown = blamedStep(failure, checkpoints)?.failure?.shown;
  return shown?.code === 'outcome_unknown' ? { ...shown, message: failure.message } : failure;
}
