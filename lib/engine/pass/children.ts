import { decodeValue } from '../../values/checkpoint.js';
import { encode } from '../encode.js';
import type { Checkpoint, RunRecord } from '../records.js';
import type { Pass } from './pass.js';
import type { Steps } from './steps.js';

/** Cancels a run's children that have not ended, and gives their ids. */
export async function cancelChildren(pass: Pass): Promise<string[]> {
  const children = await pass.lease.read(async (store, { runId }) => {
    const ids = await store.liveChildren(runId);
    for (const id of ids) await pass.cancelRun(id);
    return ids;
  });
  return children ?? [];
}

/**
 * Waits for the end of the children that a failed run was still waiting for. Gives, for each that
 * had something to undo, whether all of that was undone.
 */
export async function collectChildren(
  pass: Pass,
  steps: Steps,
  live: string[],
): Promise<boolean[]> {
  const open = pass.journal.checkpoints.filter(
    ({ kind, status }) => kind === 'child' && status === 'withdrawn',
  );
  const rows = new Map(open.map((row) => [row.detail.childId!, row]));
  const results: boolean[] = [];
  for (const childId of new Set([...rows.keys(), ...live])) {
    const { child } = await pass.waits.until({ childId });
    const row = rows.get(childId);
    if (child?.undo) results.push(child.undo === 'complete');
    if (child && !child.failure && row && !(await adopt(pass, steps, row, child)))
      results.push(false);
  }
  return results;
}

// A child that finished before the cancel reached it is a finished step, to be undone like one.
async function adopt(
  pass: Pass,
  steps: Steps,
  row: Checkpoint,
  child: RunRecord,
): Promise<boolean> {
  const read = steps.met.get(row.name)?.read;
  if (!read) return !row.detail.undoable;
  try {
    const result = encode(await read(decodeValue(child.output!)), Infinity, 'Its output');
    return await pass.journal.note({
      ...row,
      status: 'completed',
      attempts: 1,
      result,
      wakeAt: undefined,
      endedAt: Date.now(),
    });
  } catch {
    return !row.detail.undoable;
  }
}
