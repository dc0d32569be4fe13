import { runIdOf } from '../../calls/call-end.js';
import type { CallRequest } from '../../calls/call.js';
import type { CallService } from '../../calls/call.service.js';
import { asArguments } from '../execution/as-arguments.js';
import { exceptionFor } from '../http-errors.js';

/** A run that the app's own code asks for. */
export interface AppStart extends Pick<
  CallRequest,
  'caller' | 'name' | 'idempotencyKey' | 'newRunId' | 'joined' | 'runDelay'
> {
  origin: 'app' | 'agent';
  input: unknown;
}

/** Gives the id of the run. A refusal is one of Nest's HTTP exceptions. */
export async function startForApp(
  calls: CallService,
  { input, ...request }: AppStart,
): Promise<string> {
  const end = await calls.call({ arguments: asArguments(input), ...request });
  if (request.joined?.failure) throw request.joined.failure;
  if (end.kind === 'failure') throw exceptionFor(end);
  return runIdOf(end);
}
