import { measureRequest } from '../../calls/call-metrics.js';
import { requestSpan } from '../../calls/request-span.js';
import { hasTelemetry, markAnsweredWithError, traced } from '../../calls/tracing.js';
import type { Client, MethodResponse } from './method.js';
import type { Params } from './named.js';

const LISTS = /^(tools|prompts|resources|resources\/templates)\/list$/;

/** The JSON-RPC error code that a client gets for a response, if any. */
export function codeIn(
  response: MethodResponse,
  method: string,
  { codeOf }: Client,
): number | undefined {
  return 'fault' in response ? codeOf(response.fault, method) : undefined;
}

/** Answers a request for a list in a span, and measures it. A method that a caller has made up gets none. */
export function tracedList(
  method: string,
  params: Params,
  client: Client,
  list: () => Promise<MethodResponse>,
): Promise<MethodResponse> {
  if (!hasTelemetry() || !LISTS.test(method)) return list();
  const start = requestSpan(method, client.caller, { params, ...client.envelope });
  return traced(method, start, async (span) => {
    const startedAt = performance.now();
    const response = await list();
    const error = 'fault' in response ? { code: codeIn(response, method, client) } : undefined;
    if (error) markAnsweredWithError(span, error.code);
    measureRequest(startedAt, start.attributes, error);
    return response;
  });
}
