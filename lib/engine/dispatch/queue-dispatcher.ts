import type { EngineOptions } from '../options.js';
import type { Execution, Exit } from '../pass/execution.js';
import { Poller } from '../poller.js';
import type { RunRecord } from '../records.js';
import { MAX_CLAIM, type Worker } from '../worker.js';
import type { Watchers } from '../watchers.js';
import type { Bookings } from './bookings.js';
import type { Broker, RunNotice, Ticket } from './broker.js';
import type { Create, Dispatcher } from './dispatcher.js';

interface Delivery extends Ticket {
  done: () => void;
}

/**
 * Claims runs by id, as a broker delivers their tickets. A ticket is only a hint: the store decides
 * whether a run is due and whose it is, and whoever lets a run go asks it when the run is next due.
 */
export class QueueDispatcher implements Dispatcher {
  readonly recheck: number;
  private readonly sweeper: Poller;
  private readonly listener: Poller;
  private readonly delivered: Delivery[] = [];
  private readonly held = new Map<Execution, Delivery>();
  private readonly lookups = new Set<Promise<void>>();
  /** Signals heard during a claim, whose rows may have been read before them. */
  private readonly overheard = new Set<string>();
  private claiming?: Promise<void>;
  private stopped = false;

  constructor(
    private readonly worker: Worker,
    private readonly watchers: Watchers,
    private readonly broker: Broker,
    private readonly bookings: Bookings,
    private readonly options: EngineOptions,
  ) {
    this.recheck = Math.min(options.lease / 3, broker.sweep);
    this.sweeper = new Poller(() => this.sweep(), broker.sweep);
    this.listener = new Poller(() => worker.listen(), this.recheck);
  }

  start(): void {
    this.broker.open({
      serve: this.options.worker ? (ticket) => this.serve(ticket) : undefined,
      hear: (notice, runId) => this.hear(notice, runId),
      connected: () => this.catchUp(),
    });
    if (this.options.worker) this.listener.start();
  }

  async admit(run: RunRecord, create: Create): Promise<RunRecord | undefined> {
    const earlier = await create();
    if (!earlier) this.bookings.now(run.id);
    return earlier;
  }

  signalled(runId: string): void {
    if (this.claiming) this.overheard.add(runId);
    this.broker.announce('signal', runId);
    this.bookings.now(runId);
  }

  stepped(runId: string): void {
    this.broker.announce('step', runId);
  }

  retired(execution: Execution, exit: Exit): void {
    const runId = execution.run.id;
    const done = this.held.get(execution)?.done;
    this.held.delete(execution);
    this.broker.announce('exit', runId);
    if (exit === 'ended') done?.();
    else this.track(this.bookings.next([runId]).then(done));
  }

  released(runIds: string[]): Promise<void> {
    return this.bookings.next(runIds);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.broker.pause();
    this.bookings.close();
    await Promise.all([this.sweeper.stop(), this.listener.stop(), this.claiming]);
  }

  async settle(): Promise<void> {
    await Promise.all(this.lookups);
  }

  private track(lookup: Promise<void>): void {
    this.lookups.add(lookup);
    void lookup.then(() => this.lookups.delete(lookup));
  }

  private hear(notice: RunNotice, runId: string): void {
    if (notice === 'step') return this.watchers.notifyStep(runId);
    if (notice === 'signal' && this.claiming) this.overheard.add(runId);
    const execution = this.worker.find(runId);
    if (!execution) this.watchers.notify(runId);
    else if (notice === 'signal') this.worker.look(execution);
  }

  private catchUp(): void {
    if (this.stopped) return;
    this.watchers.notifyAll();
    this.listener.wake();
    if (this.options.worker) this.sweeper.start();
    else this.track(this.bookings.sweep());
  }

  private sweep(): Promise<void> {
    this.broker.restore();
    return this.bookings.sweep();
  }

  private serve(ticket: Ticket): Promise<void> {
    return new Promise((done) => {
      this.delivered.push({ ...ticket, done });
      this.claiming ??= this.claimDelivered();
    });
  }

  /** One claim at a time, for all the tickets that came during the last. */
  private async claimDelivered(): Promise<void> {
    do {
      await this.claim(this.delivered.splice(0, MAX_CLAIM));
      this.overheard.clear();
    } while (this.delivered.length > 0);
    this.claiming = undefined;
  }

  private async claim(deliveries: Delivery[]): Promise<void> {
    const { worker } = this;
    const ids = deliveries.map(({ runId }) => runId);
    const asked = worker.mayClaim && (await worker.claim({ ids, limit: ids.length }));
    const unclaimed = deliveries.filter((delivery) => !this.hold(delivery));
    await worker.release();
    if (asked) await this.bookings.again(unclaimed);
    else if (this.stopped) for (const { runId } of unclaimed) this.bookings.now(runId);
    else this.bookings.later(unclaimed);
    for (const { done } of unclaimed) done();
  }

  private hold(delivery: Delivery): boolean {
    const execution = this.worker.find(delivery.runId);
    if (!execution || this.held.has(execution)) return false;
    this.held.set(execution, delivery);
    if (this.overheard.has(delivery.runId)) this.worker.look(execution);
    return true;
  }
}
