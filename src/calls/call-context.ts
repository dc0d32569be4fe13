import type { ToolContext } from '../catalog/tool-context.js';
import type { Call } from './call.js';

const CALL = Symbol('call');

/** What a tool's method may know of its call. Its members can be destructured. */
export function contextOf(call: Call): ToolContext {
  const { caller, channel } = call.request;
  const context: ToolContext = {
    principal: caller.principal,
    callId: call.id,
    idempotencyKey: call.idempotencyKey ?? call.id,
    request: call.invocation!.request,
    get signal() {
      return call.abortController.signal;
    },
    progress: (progress, total, message) => channel?.progress(progress, total, message),
  };
  return Object.defineProperty(context, CALL, { value: call });
}

/** The call behind a context, for this package's own tools. */
export function callOf(context: ToolContext): Call {
  return Reflect.get(context, CALL) as Call;
}
