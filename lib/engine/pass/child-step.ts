import { decodeValue } from '../../values/checkpoint.js';
import { EngineError, waitTimeout } from '../engine-error.js';
import type { RunContext } from '../run-context.js';
import type { Slot } from './slot.js';
import { waitOf } from './wait-steps.js';

const MAX_DEPTH = 16;
const POSTPONE_MS = 250;

type Child = Parameters<RunContext['child']>[1];

/** Starts another run, or takes up the one that this step has started, and waits for its end. */
export async function awaitChild(slot: Slot, child: Child): Promise<void> {
  const { pass, detail } = slot;
  const earlier = detail.childId;
  if (earlier && slot.recorded?.status === 'reset') {
    await pass.lease.read(() => pass.retryRun(earlier).then(() => true));
  }
  const childId = (detail.childId ??= await start(slot, child));
  const { child: ended } = await pass.waits.until({
    ...waitOf(slot, slot.options.timeout),
    childId,
  });
  if (!ended) {
    await pass.lease.read(() => pass.cancelRun(childId).then(() => true));
    throw waitTimeout(slot.name);
  }
  if (ended.undo === 'incomplete') detail.undoable = detail.uncertain = true;
  if (ended.failure) throw new EngineError(ended.failure.code, ended.failure.message);
  await slot.finish(slot.completion(await child.read(decodeValue(ended.output!)), Infinity));
}

async function start(slot: Slot, child: Child): Promise<string> {
  const { run, waits } = slot.pass;
  if (run.depth >= MAX_DEPTH) {
    throw new EngineError(
      'invalid_step',
      `Step '${slot.name}' would nest runs more than ${MAX_DEPTH} deep.`,
    );
  }
  for (;;) {
    try {
      return await child.start({ runId: run.id, depth: run.depth, key: slot.key });
    } catch (error) {
      if (!EngineError.is(error) || !error.traits.postponed) throw error;
      await waits.until({ slot, duration: error.traits.delay ?? POSTPONE_MS });
    }
  }
}
