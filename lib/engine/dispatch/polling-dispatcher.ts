import type { EngineOptions } from '../options.js';
import type { Execution, Exit } from '../pass/execution.js';
import { Poller } from '../poller.js';
import type { RunRecord } from '../records.js';
import { MAX_CLAIM, pollInterval, type Worker } from '../worker.js';
import type { Create, Dispatcher } from './dispatcher.js';

/** The default: a run begins in the process that starts it, and the store is asked for the rest. */
export class PollingDispatcher implements Dispatcher {
  private readonly poller: Poller;
  private readonly listener: Poller;
  /** Runs that were signalled while they executed here, and may be due as soon as they park. */
  private readonly nudged = new WeakSet<Execution>();
  /** Whether due runs are probably waiting, so that a place that comes free is worth a claim. */
  private backlog = false;
  /** Whether they probably outnumber the places, so that a new run must not overtake them. */
  private crowded = false;
  private queued = 0;

  constructor(
    private readonly worker: Worker,
    private readonly options: EngineOptions,
  ) {
    this.poller = new Poller(() => this.poll(), pollInterval(options));
    this.listener = new Poller(() => worker.listen(), pollInterval(options));
  }

  start(): void {
    if (!this.options.worker) return;
    this.poller.start();
    this.listener.start();
  }

  /** Under a lease when there is a place, and otherwise behind the runs that wait. */
  async admit(run: RunRecord, create: Create): Promise<RunRecord | undefined> {
    if (this.worker.free <= 0 || this.crowded) {
      const earlier = await create();
      if (!earlier) this.expectWork();
      return earlier;
    }
    try {
      return await this.worker.adopt(run, create);
    } finally {
      if (this.backlog) this.poller.wake();
    }
  }

  signalled(_runId: string, execution?: Execution): void {
    if (execution) this.nudged.add(execution);
    else this.expectWork();
  }

  retired(execution: Execution, exit: Exit): void {
    if (exit === 'parked' && this.nudged.has(execution)) this.expectWork();
    if (this.backlog) this.poller.wake();
  }

  declined(): void {
    this.backlog = true;
    this.crowded = true;
  }

  async stop(): Promise<void> {
    await Promise.all([this.poller.stop(), this.listener.stop()]);
  }

  private expectWork(): void {
    this.queued++;
    this.backlog = true;
    this.poller.wake();
  }

  private async poll(): Promise<void> {
    const { worker, queued } = this;
    if (!worker.mayClaim) return;
    const limit = Math.min(worker.free, MAX_CLAIM);
    const succeeded = await worker.claim({ limit }, (count) => {
      this.crowded = count === limit;
      this.backlog = this.crowded || this.queued !== queued;
    });
    if (succeeded && this.backlog && worker.free > 0) this.poller.wake();
    await worker.release();
  }
}
