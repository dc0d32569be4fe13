import type { ToolContext } from '../catalog/tool-context.js';
import type { Call } from './call.js';

/** What a tool's method may know of its call. Its members can be destructured. */
export function contextOf(call: Call): ToolContext {
  const { caller, channel } = call.request;
  return {
    principal: caller.principal,
    callId: call.id,
    idempotencyKey: call.idempotencyKey ?? call.id,
    request: call.invocation!.request,
    get signal() {
      return call.abortController.signal;
    },
    progress: (progress, total, message) => channel?.progress(progress, total, message),
  };
}
