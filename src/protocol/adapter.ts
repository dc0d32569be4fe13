import type { Caller } from '../auth/caller.js';
import type { Listing } from '../calls/listing.js';
import type { Pipeline } from '../calls/pipeline.js';
import type { Settings } from '../options/settings.js';
import type { Answer } from './http/answer.js';
import type { Responder } from './http/responder.js';

/** A request that has been let in. */
export interface Exchange {
  caller: Caller;
  /** The parsed JSON, not yet known to be JSON-RPC. */
  body: unknown;
  responder: Responder;
}

/** Speaks one era of the protocol. */
export interface Adapter {
  serve(exchange: Exchange): Promise<Answer>;
}

/** What every adapter serves from. */
export interface Services {
  settings: Settings;
  pipeline: Pipeline;
  listing: Listing;
}
