import { AsyncResource } from 'node:async_hooks';
import { newId } from '../values/id.js';

import { Heartbeat } from './heartbeat.js';
import { Lease } from './lease.js';
import type { EngineOptions, WorkflowDefinition } from './options.js';
import { Execution, type ExecutionHost, type Exit } from './pass/execution.js';
import { Poller } from './poller.js';
import type { RunHistory, RunRecord } from './records.js';
import type { Fence, LeaseTerms, RunStore } from './store.js';
import type { Watchers } from './watchers.js';

const MAX_POLL_MS = 1000;
const MAX_CLAIM = 256;
/** From this many takeovers on, a run may be what kills its process. */
const SUSPECT_TAKEOVERS = 3;

/** Executes runs in this process: those started here, and those it claims when they fall due. */
export class Worker {
  private readonly executions = new Map<string, Execution>();
  /** Runs being stored with a lease of ours, each of which has a place kept for it. */
  private readonly admissions = new Set<Promise<unknown>>();
  private readonly unwanted: Fence[] = [];
  private readonly heartbeat: Heartbeat;
  private readonly poller: Poller;
  private readonly listener: Poller;
  /** Runs that were signalled while they executed here, and may be due as soon as they park. */
  private readonly nudged = new WeakSet<Execution>();
  /** Made at boot, so that a run never sees the AsyncLocalStorage of the request that woke it. */
  private readonly scope = new AsyncResource('WorkflowWorker');
  private active = false;
  /** Whether due runs are probably waiting, so that a place that comes free is worth a claim. */
  private backlog = false;
  /** Whether they probably outnumber the places, so that a new run must not overtake them. */
  private crowded = false;
  private queued = 0;
  private claimFailing = false;

  constructor(
    private readonly store: RunStore,
    private readonly definitions: ReadonlyMap<string, WorkflowDefinition>,
    private readonly watchers: Watchers,
    private readonly options: EngineOptions,
    private readonly others: Pick<ExecutionHost, 'cancelRun' | 'retryRun'>,
  ) {
    this.heartbeat = new Heartbeat(store, options);
    const interval = Math.min(options.lease / 3, MAX_POLL_MS);
    this.poller = new Poller(() => this.poll(), interval);
    this.listener = new Poller(() => this.listen(), interval);
  }

  start(): void {
    this.active = true;
    this.scope.runInAsyncScope(() => {
      this.poller.start();
      this.listener.start();
    });
  }

  /** The execution of a run, if it is in this process. */
  find(runId: string): Execution | undefined {
    return this.executions.get(runId);
  }

  /** Acts at once on a signal that this process has just given a run. */
  nudge(runId: string): void {
    const execution = this.executions.get(runId);
    this.scope.runInAsyncScope(() => (execution ? execution.waits.look() : this.expectWork()));
    if (execution) this.nudged.add(execution);
    else this.watchers.notify(runId);
  }

  /** * Has `create` store a new run: under a lease when there is a place, so that it begins with no
   * claim, and otherwise behind the runs that wait. Gives what `create` gives, an earlier run.
   */
  admit(run: RunRecord, create: (lease?: LeaseTerms) => Promise<RunRecord | undefined>) {
    return this.scope.runInAsyncScope(async () => {
      if (this.free <= 0 || this.crowded) return this.enqueue(create());
      const terms = this.terms();
      const grantedAt = performance.now();
      const admission = create(terms);
      this.admissions.add(admission);
      try {
        const earlier = await admission.finally(() => this.admissions.delete(admission));
        if (!earlier) this.launch({ run, checkpoints: [] }, terms, grantedAt);
        return earlier;
      } finally {
        if (this.backlog) this.poller.wake();
      }
    });
  }

  /** Lets steps in flight finish for up to `grace` milliseconds, and releases every lease. */
  async stop(grace: number): Promise<void> {
    this.active = false;
    const exits = [...this.executions].map(async ([runId, execution]) => {
      const exit = this.watchers.next(runId, grace);
      execution.drain();
      await exit;
      execution.exit('yielded');
    });
    const admitted = [...this.admissions].map((admission) => admission.catch(() => {}));
    await Promise.all([...exits, ...admitted, this.poller.stop(), this.listener.stop()]);
    // By the next turn, the runs whose admission was awaited have been set aside too.
    await new Promise(setImmediate);
    await this.release();
  }

  private get free(): number {
    return this.active ? this.options.concurrency - this.executions.size - this.admissions.size : 0;
  }

  private terms(): LeaseTerms {
    return { token: newId(), duration: this.options.lease };
  }

  private async enqueue(creation: Promise<RunRecord | undefined>): Promise<RunRecord | undefined> {
    const earlier = await creation;
    if (earlier) return earlier;
    this.expectWork();
    return undefined;
  }

  private expectWork(): void {
    this.queued++;
    this.backlog = true;
    this.poller.wake();
  }

  /** Hears of signals that other processes have given the runs that execute here. */
  private async listen(): Promise<void> {
    if (this.executions.size === 0) return;
    // The heartbeat reports a database that is out of reach.
    const signals = await this.store.signals([...this.executions.keys()]).catch(() => []);
    for (const [runId, count] of signals) {
      if (count > (this.executions.get(runId)?.waits.signals ?? count)) this.nudge(runId);
    }
  }

  private async poll(): Promise<void> {
    // After a stall our own runs are due, and claiming them would repeat their steps in flight.
    if (this.free <= 0 || this.definitions.size === 0 || this.heartbeat.behind) return;
    try {
      await this.claim(Math.min(this.free, MAX_CLAIM));
      this.claimFailing = false;
    } catch (error) {
      if (!this.claimFailing) this.options.log('Workflow runs could not be claimed.', error);
      this.claimFailing = true;
    }
    await this.release();
  }

  private async claim(limit: number): Promise<void> {
    const workflows = [...this.definitions.values()];
    const lease = this.terms();
    const grantedAt = performance.now();
    const queued = this.queued;
    const claimed = await this.store.claim({ workflows, limit, lease });
    this.crowded = claimed.length === limit;
    this.backlog = this.crowded || this.queued !== queued;
    for (const history of await this.withoutSuspects(claimed, lease)) {
      this.executions.get(history.run.id)?.exit('lost');
      // A claim keeps no places, or an idle poll would turn new runs away. So they may be gone.
      if (this.free > 0) this.launch(history, lease, grantedAt);
      else this.setAside({ runId: history.run.id, token: lease.token });
    }
    if (this.backlog && this.free > 0) this.poller.wake();
  }

  /**
   * Lets one suspect execute here at a time, so that only it is blamed for the next death. The rest
   * are given back before it begins.
   */
  private async withoutSuspects(
    claimed: RunHistory[],
    { token }: LeaseTerms,
  ): Promise<RunHistory[]> {
    const isSuspect = ({ run }: { run: RunRecord }) => run.takeovers >= SUSPECT_TAKEOVERS;
    const suspects = claimed.filter(isSuspect).sort((a, b) => a.run.takeovers - b.run.takeovers);
    if (suspects.length === 0) return claimed;
    const later = [...this.executions.values()].some(isSuspect) ? suspects : suspects.slice(1);
    const fences = later.map(({ run }) => ({ runId: run.id, token }));
    await this.store.release(fences, Math.min(this.options.lease / 3, MAX_POLL_MS));
    return claimed.filter((history) => !later.includes(history));
  }

  private launch(history: RunHistory, { token }: LeaseTerms, grantedAt: number): void {
    const fence = { runId: history.run.id, token };
    // A start that outlasted its lease may find that the run has been claimed here meanwhile.
    if (this.executions.has(fence.runId)) return;
    const definition = this.definitions.get(history.run.workflow);
    if (!this.active || !definition) return this.setAside(fence);
    const lease = new Lease(fence, grantedAt, this.store, this.options);
    let over: ((run: RunRecord) => void) | undefined;
    const execution: Execution = new Execution(history, lease, this.options, {
      ...this.others,
      onCommit: () => this.watchers.notifyStep(fence.runId),
      onExit: (exit) => {
        over?.(execution.run);
        this.retire(execution, exit);
      },
    });
    this.executions.set(fence.runId, execution);
    this.heartbeat.add(lease);
    this.watchers.notify(fence.runId);
    // A scope for each run, since one run's end can be what wakes the claim of the next.
    const scope = this.scope.runInAsyncScope(() => new AsyncResource('WorkflowRun'));
    const work = () =>
      new Promise<RunRecord>((resolve) => {
        over = resolve;
        void execution.begin(definition);
      });
    void scope.runInAsyncScope(() => this.options.observer?.pass(history.run, work) ?? work());
  }

  private retire(execution: Execution, exit: Exit): void {
    const { fence } = execution.lease;
    this.executions.delete(fence.runId);
    this.heartbeat.remove(execution.lease);
    if (exit === 'yielded') this.setAside(fence);
    this.watchers.notify(fence.runId, exit === 'ended' ? execution : undefined);
    const { parentId } = execution.run;
    if (exit === 'ended' && parentId) this.nudge(parentId);
    if (exit === 'parked' && this.nudged.has(execution)) this.expectWork();
    if (this.backlog) this.poller.wake();
  }

  private setAside(fence: Fence): void {
    this.unwanted.push(fence);
    this.backlog = true;
    this.crowded = true;
  }

  private async release(): Promise<void> {
    if (this.unwanted.length === 0) return;
    try {
      await this.store.release(this.unwanted.splice(0));
    } catch (error) {
      this.options.log('Some runs were not released. They resume when their leases end.', error);
    }
  }
}
