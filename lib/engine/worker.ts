import { AsyncResource } from 'node:async_hooks';
import { newId } from '../values/id.js';
import type { Create, Dispatcher } from './dispatch/dispatcher.js';
import { Heartbeat } from './heartbeat.js';
import { Lease } from './lease.js';
import type { EngineOptions, WorkflowDefinition } from './options.js';
import { Execution, type ExecutionHost, type Exit } from './pass/execution.js';
import type { Checkpoint, RunHistory, RunRecord } from './records.js';
import type { ClaimRequest, Fence, LeaseTerms, RunStore } from './store.js';
import type { Watchers } from './watchers.js';

const MAX_POLL_MS = 1000;
/** From this many takeovers on, a run may be what kills its process. */
const SUSPECT_TAKEOVERS = 3;

/** The most runs that one claim takes. */
export const MAX_CLAIM = 256;

/** How soon a run that could not be taken is tried again. */
export function pollInterval({ lease }: EngineOptions): number {
  return Math.min(lease / 3, MAX_POLL_MS);
}

/** Says of a checkpoint that has just been committed whether its run's pass is to be dropped. */
export type Interrupter = (runId: string, checkpoint: Checkpoint) => boolean;

/** Executes runs in this process, as its dispatcher finds them. */
export class Worker {
  dispatcher!: Dispatcher;
  interrupter?: Interrupter;
  private readonly executions = new Map<string, Execution>();
  /** Runs being stored with a lease of ours, each of which has a place kept for it. */
  private readonly admissions = new Set<Promise<unknown>>();
  private readonly unwanted: Fence[] = [];
  private readonly heartbeat: Heartbeat;
  /** Made at boot, so that a run never sees the AsyncLocalStorage of the request that woke it. */
  private readonly scope = new AsyncResource('WorkflowWorker');
  private active = false;
  private claimFailing = false;

  constructor(
    private readonly store: RunStore,
    private readonly definitions: ReadonlyMap<string, WorkflowDefinition>,
    private readonly watchers: Watchers,
    private readonly options: EngineOptions,
    private readonly others: Pick<ExecutionHost, 'cancelRun' | 'retryRun'>,
  ) {
    this.heartbeat = new Heartbeat(store, options);
  }

  /** How many more runs it could execute now. */
  get free(): number {
    return this.active ? this.options.concurrency - this.executions.size - this.admissions.size : 0;
  }

  get mayClaim(): boolean {
    // After a stall our own runs are due, and claiming them would repeat their steps in flight.
    return this.free > 0 && this.definitions.size > 0 && !this.heartbeat.behind;
  }

  start(): void {
    this.active = this.options.worker;
    this.scope.runInAsyncScope(() => this.dispatcher.start());
  }

  /** The execution of a run, if it is in this process. */
  find(runId: string): Execution | undefined {
    return this.executions.get(runId);
  }

  /** Acts at once on a signal that this process has just given a run. */
  nudge(runId: string): void {
    const execution = this.executions.get(runId);
    if (execution) this.look(execution);
    this.scope.runInAsyncScope(() => this.dispatcher.signalled(runId, execution));
    if (!execution) this.watchers.notify(runId);
  }

  /** Has an execution ask the store what has reached its run. */
  look(execution: Execution): void {
    this.scope.runInAsyncScope(() => execution.waits.look());
  }

  /** Has `create` store a new run. Gives what `create` gives, an earlier run. */
  admit(run: RunRecord, create: Create): Promise<RunRecord | undefined> {
    return this.scope.runInAsyncScope(() => this.dispatcher.admit(run, create));
  }

  /** The same under a lease, so that the run begins here with no claim. */
  async adopt(run: RunRecord, create: Create): Promise<RunRecord | undefined> {
    const terms = this.terms();
    const grantedAt = performance.now();
    const admission = create(terms);
    this.admissions.add(admission);
    const earlier = await admission.finally(() => this.admissions.delete(admission));
    if (!earlier) this.launch({ run, checkpoints: [] }, terms, grantedAt);
    return earlier;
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
    await Promise.all([...exits, ...admitted, this.dispatcher.stop()]);
    // By the next turn, the runs whose admission was awaited have been set aside too.
    await new Promise(setImmediate);
    await this.release();
    await this.dispatcher.settle?.();
  }

  /** Hears of signals that other processes have given the runs that execute here. */
  async listen(): Promise<void> {
    if (this.executions.size === 0) return;
    // The heartbeat reports a database that is out of reach.
    const signals = await this.store.signals([...this.executions.keys()]).catch(() => []);
    for (const [runId, count] of signals) {
      if (count > (this.executions.get(runId)?.waits.signals ?? count)) this.nudge(runId);
    }
  }

  /** Claims due runs and begins them. Gives false if the store failed. */
  async claim(
    wanted: Pick<ClaimRequest, 'ids' | 'limit'>,
    onClaimed?: (count: number) => void,
  ): Promise<boolean> {
    const workflows = [...this.definitions.values()];
    const lease = this.terms();
    const grantedAt = performance.now();
    // Claims by id come one upon another, so a suspect could kill this process in the middle of one.
    const takeoversBelow = wanted.ids && this.hasSuspect ? SUSPECT_TAKEOVERS : undefined;
    try {
      const claimed = await this.store.claim({ ...wanted, workflows, lease, takeoversBelow });
      onClaimed?.(claimed.length);
      for (const history of await this.withoutSuspects(claimed, lease)) {
        this.executions.get(history.run.id)?.exit('lost');
        // A claim keeps no places, or an idle poll would turn new runs away. So they may be gone.
        if (this.free > 0) this.launch(history, lease, grantedAt);
        else this.setAside({ runId: history.run.id, token: lease.token });
      }
      this.claimFailing = false;
    } catch (error) {
      if (!this.claimFailing) this.options.log('Workflow runs could not be claimed.', error);
      this.claimFailing = true;
    }
    return !this.claimFailing;
  }

  /** Gives back the leases that it has no use for. */
  async release(): Promise<void> {
    if (this.unwanted.length === 0) return;
    const fences = this.unwanted.splice(0);
    try {
      await this.store.release(fences);
    } catch (error) {
      this.options.log('Some runs were not released. They resume when their leases end.', error);
    }
    await this.dispatcher.released?.(fences.map(({ runId }) => runId));
  }

  private get hasSuspect(): boolean {
    return [...this.executions.values()].some(isSuspect);
  }

  private terms(): LeaseTerms {
    return { token: newId(), duration: this.options.lease };
  }

  /**
   * Lets one suspect execute here at a time, so that only it is blamed for the next death. The rest
   * are given back before it begins.
   */
  private async withoutSuspects(
    claimed: RunHistory[],
    { token }: LeaseTerms,
  ): Promise<RunHistory[]> {
    const suspects = claimed.filter(isSuspect).sort((a, b) => a.run.takeovers - b.run.takeovers);
    if (suspects.length === 0) return claimed;
    const later = this.hasSuspect ? suspects : suspects.slice(1);
    const fences = later.map(({ run }) => ({ runId: run.id, token }));
    await this.store.release(fences, pollInterval(this.options));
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
      onCommit: (checkpoint) => {
        this.watchers.notifyStep(fence.runId);
        this.dispatcher.stepped?.(fence.runId);
        if (!lease.closed && this.interrupter?.(fence.runId, checkpoint)) void this.drop(execution);
      },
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

  /** Ends a pass as a crash does, but gives the lease back so that the replay need not wait. */
  private async drop(execution: Execution): Promise<void> {
    execution.exit('yielded');
    await this.release();
    this.nudge(execution.run.id);
  }

  private retire(execution: Execution, exit: Exit): void {
    const { fence } = execution.lease;
    this.executions.delete(fence.runId);
    this.heartbeat.remove(execution.lease);
    if (exit === 'yielded') this.setAside(fence);
    this.watchers.notify(fence.runId, exit === 'ended' ? execution : undefined);
    const { parentId } = execution.run;
    if (exit === 'ended' && parentId) this.nudge(parentId);
    this.dispatcher.retired(execution, exit);
  }

  private setAside(fence: Fence): void {
    this.unwanted.push(fence);
    this.dispatcher.declined?.();
  }
}

function isSuspect({ run }: { run: RunRecord }): boolean {
  return run.takeovers >= SUSPECT_TAKEOVERS;
}
