import { context, propagation } from '@opentelemetry/api';
import type { Observer } from '../../../lib/engine/index.js';
import { continuing, hasTelemetry, markFailed, traced } from '../../calls/tracing.js';

/** A span for each pass over a run, in the trace of the call that started it, and one for each attempt. */
export const runSpans: Observer = {
  pass: ({ id, workflow, traceparent, traceFields }, work) =>
    traced(
      `run ${workflow}`,
      {
        // A pass may begin in the wake of anyone's request, whose baggage is not the run's.
        parent: continuing(
          { ...traceFields, traceparent },
          propagation.deleteBaggage(context.active()),
        ),
        attributes: { 'mcp.run.id': id },
      },
      async (span) => {
        const { status, failure } = await work();
        span.setAttribute('mcp.run.status', status);
        if (status === 'failed') markFailed(span, failure?.code ?? status);
      },
    ),
  attempt({ id }, step, attempt, work) {
    if (!hasTelemetry()) return work();
    const attributes = { 'mcp.run.id': id, 'mcp.step.attempt': attempt };
    return traced(`step ${step.trim()}`, { attributes }, work);
  },
};
