import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import {
  type ClientCapabilities,
  ResultSchema,
  type ServerNotification,
  type ServerRequest,
} from '@modelcontextprotocol/sdk/types.js';
import type { ClientChannel } from '../../calls/client-channel.js';
import { type ClientRequest, LOG_LEVELS, type LogLevel } from '../../catalog/tool-context.js';

// The call's own deadline ends a wait for an answer, through its signal.
const LONGEST_TIMER = 2 ** 31 - 1;

/** What the SDK gives the handler of one request. */
export type Extra = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** The part of that which reaches the client. */
type Link = Pick<Extra, '_meta' | 'sendNotification' | 'sendRequest'>;

/** What a client has said of itself. Without a session, it is gone by the next request. */
export interface ClientState {
  readonly logLevel: LogLevel;
  getClientCapabilities(): ClientCapabilities | undefined;
}

/** The way back to the client of one request. */
export function channelOf(client: ClientState, extra: Link): ClientChannel {
  const progressToken = extra._meta?.progressToken;
  const notify = (notification: ServerNotification) =>
    void extra.sendNotification(notification).catch(() => undefined);
  return {
    wantsProgress: progressToken !== undefined,
    progress(progress, total, message) {
      if (progressToken === undefined) return;
      const params = { progressToken, progress, total, message };
      notify({ method: 'notifications/progress', params });
    },
    log(level, data) {
      if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(client.logLevel)) return;
      notify({ method: 'notifications/message', params: { level, data } });
    },
    canAsk: (method) => takes(client.getClientCapabilities(), method),
    ask: (request, signal) => ask(extra, request, signal),
  };
}

function takes({ elicitation, sampling, roots }: ClientCapabilities = {}, method: string): boolean {
  if (method === 'elicitation/create')
    return elicitation !== undefined && (!!elicitation.form || !elicitation.url);
  if (method === 'sampling/createMessage') return sampling !== undefined;
  return method === 'roots/list' && roots !== undefined;
}

// Given the call's signal, the SDK would cancel a request that was answered long ago.
async function ask(extra: Link, request: ClientRequest, signal: AbortSignal): Promise<unknown> {
  signal.throwIfAborted();
  const waiting = new AbortController();
  const withdraw = () => waiting.abort('The call has ended.');
  signal.addEventListener('abort', withdraw);
  try {
    const options = { signal: waiting.signal, timeout: LONGEST_TIMER };
    return await extra.sendRequest(request as ServerRequest, ResultSchema, options);
  } finally {
    signal.removeEventListener('abort', withdraw);
  }
}
