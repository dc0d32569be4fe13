import type { Caller } from '../auth/caller.js';
import type { Changes } from '../catalog/changes.js';
import type { Settings } from '../options/settings.js';
import type { RunTasks } from '../workflows/tasks/run-tasks.js';
import type { Answer } from './http/answer.js';
import type { Responder } from './http/responder.js';
import type { Methods } from './methods/methods.js';

/** A request that has been let in. Its method is POST, or with sessions also GET or DELETE. */
export interface Exchange {
  caller: Caller;
  /** The parsed JSON, not yet known to be JSON-RPC. */
  body: unknown;
  responder: Responder;
}

/** Speaks one era of the protocol. */
export interface Adapter {
  /** Gives the answer. If it has streamed, that is the stream's last message, or has no body. */
  serve(exchange: Exchange): Promise<Answer>;
  /** Ends every stream and session, as the app is closing. */
  close(): Promise<void>;
}

/** What every adapter serves from. */
export interface Services {
  settings: Settings;
  methods: Methods;
  changes: Changes;
  tasks: RunTasks;
}
