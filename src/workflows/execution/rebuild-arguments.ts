import { EngineError, PASSING_STATUSES } from '../../../lib/engine/index.js';
import { loggable } from '../../auth/restored.js';
import type { Invocation } from '../../calls/invocation/invocation.js';
import { logError } from '../../host/log.js';
import type { Arguments } from '../../host/request-view.js';

/** Takes a run's input through its pipes again. Unless they refuse it, a failure postpones the run. */
export function rebuildArguments(invocation: Invocation, runId: string): Promise<Arguments> {
  return invocation.rebuild().catch(async (error: unknown) => {
    const refusal = await invocation.explain(error);
    if (refusal && !PASSING_STATUSES.includes(refusal.status)) throw error;
    logError(
      `A pipe failed for run ${runId}, which will be tried again`,
      loggable(error, invocation.request),
    );
    throw new EngineError('error', 'A pipe failed.', { postponed: true });
  });
}
