import type { Adapter, Exchange, Services } from '../adapter.js';
import type { Answer } from '../http/answer.js';
import { handlerFor, pass } from './exchange.js';
import { isListen } from './listen.js';
import { PlainRequests } from './plain.js';
import { Subscriptions } from './subscriptions.js';

/** Serves the 2026-07-28 revision, in which every request stands alone. */
export class Adapter2026 implements Adapter {
  private readonly subscriptions: Subscriptions;
  private readonly plain: PlainRequests;

  constructor(private readonly services: Services) {
    this.subscriptions = new Subscriptions(services);
    this.plain = new PlainRequests(services);
  }

  serve(exchange: Exchange): Promise<Answer> {
    const { body, caller } = exchange;
    if (this.plain.takes(body, caller)) return this.plain.serve(exchange, body);
    return isListen(body)
      ? this.subscriptions.serve(exchange, body)
      : pass(handlerFor(this.services, exchange), exchange);
  }

  /** Calls that are under way are left to finish. */
  close(): Promise<void> {
    return this.subscriptions.close();
  }
}
