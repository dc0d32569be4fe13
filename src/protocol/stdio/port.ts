import type { Caller } from '../../auth/caller.js';
import type { Services } from '../adapter.js';

/** One line of stdio: an object, not yet known to be JSON-RPC. */
export type Message = Record<string, unknown>;

/** Serves one era on a port, until the result is closed. */
export type ServeEra = (
  services: Services,
  callerOf: () => Caller,
  port: Port,
) => Promise<{ close(): Promise<void> }>;

/** One era's end of the connection, in the shape that both SDKs ask of a transport. */
export class Port {
  onmessage?(message: object): void;
  onclose?(): void;

  constructor(readonly send: (message: object) => Promise<void>) {}

  async start(): Promise<void> {}

  async close(): Promise<void> {
    this.onclose?.();
  }
}
