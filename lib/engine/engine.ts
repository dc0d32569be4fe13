import { setTimeout as pause } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { decodeValue } from '../values/checkpoint.js';
import { digest } from '../values/digest.js';
import { MAX_TIMER_MS } from '../values/duration.js';
import { newId } from '../values/id.js';
import type { Principal } from '../values/principal.js';
import { within } from '../values/within.js';
import { EngineError } from './engine-error.js';
import type { Concurrency, EngineOptions, WorkflowDefinition } from './options.js';
import { RunReader } from './reading/run.reader.js';
import type { ParentLink } from './run-context.js';
import { SignalSender } from './signal.sender.js';
import { copyPrincipal, encode } from './store/encode.js';
import { queueOf, refuseOwnQueue } from './store/queue-of.js';
import type { RunHistory, RunRecord } from './store/records.js';
import type {
  HostTransaction,
  NewRun,
  InboxPosition,
  OpenQuestion,
  RunOutline,
  RunQuery,
  RunStore,
} from './store/run-store.js';
import type { Broker } from './worker/dispatch/broker.js';
import type { Dispatcher } from './worker/dispatch/dispatcher.js';
import { OwnRuns } from './worker/dispatch/own-runs.js';
import { PollingDispatcher } from './worker/dispatch/polling.dispatcher.js';
import { QueueDispatcher } from './worker/dispatch/queue.dispatcher.js';
import { RunClaimer } from './worker/dispatch/run.claimer.js';
import { SharingDispatcher } from './worker/dispatch/sharing.dispatcher.js';
import { TicketScheduler } from './worker/dispatch/ticket.scheduler.js';
import { OutboxRelay } from './worker/outbox.relay.js';
import type { Forecast } from './worker/pass/prospect.js';
import { Trial } from './worker/pass/trial.js';
import { RunNotifier } from './worker/run.notifier.js';
import { StuckRunMonitor } from './worker/stuck-run.monitor.js';
import { type Interrupter, Worker } from './worker/worker.js';

const MAX_VERSION = 2 ** 31 - 1;
const START_RETRY_MS = [20, 200];
const GRACE_MS = 5000;
const RELEASE_MS = 5000;

/** A request for a new run. */
export interface StartRequest {
  /** For a starter that must know the id before the run can begin. */
  id?: string;
  workflow: string;
  deployment?: string;
  key?: string;
  subjects?: string[];
  /** The run is committed with this, and begins afterwards. */
  transaction?: HostTransaction;
  input: unknown;
  principal: Principal;
  isFromApp?: boolean;
  /** A repeat by the same principal, in the same tenant and workflow, gives the first run. */
  idempotencyKey?: string;
  /** Under a `concurrency`, it shares the limit only with its tenant's runs that have this key. */
  concurrencyKey?: string;
  parent?: ParentLink;
  /** The occurrence of a schedule. A repeat gives the first run, whatever its principal and input. */
  scheduledAt?: number;
  /** How many milliseconds pass before the run begins. */
  delay?: number;
  traceparent?: string;
  traceFields?: Record<string, string>;
}

/** Starts, executes and reads durable runs. Any number of engines may share one store. */
export class Engine {
  readonly runs: RunReader;
  readonly monitor: StuckRunMonitor;
  readonly signals: SignalSender;
  private readonly definitions = new Map<string, WorkflowDefinition>();
  private readonly notifier = new RunNotifier();
  private readonly worker: Worker;
  private readonly claimer: RunClaimer;
  private readonly outbox: OutboxRelay;
  private dispatcher: Dispatcher;
  private broker?: Broker;
  /** Kept from the first, since a run may be started before `startWorker` says if they matter. */
  private own?: OwnRuns;
  private stopping?: Promise<void>;

  constructor(
    private readonly store: RunStore,
    private readonly options: EngineOptions,
  ) {
    this.worker = new Worker(store, this.definitions, this.notifier, options, {
      cancel: (runId) => this.signals.requestCancel(runId),
      retry: (runId, principal) => this.signals.retryChild(runId, principal),
    });
    this.claimer = new RunClaimer(store, this.worker, this.definitions, options);
    this.dispatcher = new PollingDispatcher(this.worker, this.claimer, options);
    this.monitor = new StuckRunMonitor(store, this.worker, this.definitions, options);
    this.own = new OwnRuns(store);
    this.worker.on('followUp', (runId) => this.own?.add(runId));
    this.runs = new RunReader(store, this.worker, this.notifier);
    this.outbox = new OutboxRelay(store, this.worker, options);
    this.signals = new SignalSender(
      store,
      this.runs,
      this.worker,
      this.definitions,
      this.outbox,
      options,
    );
  }

  get isStopping(): boolean {
    return this.stopping !== undefined;
  }

  /** Makes a workflow known, so that its runs can be started and executed here. */
  define(definition: WorkflowDefinition): void {
    const { name, version } = definition;
    if (this.definitions.has(name)) {
      throw new EngineError('invalid_workflow', `The workflow '${name}' is defined twice.`);
    }
    if (!Number.isInteger(version) || version < 0 || version > MAX_VERSION) {
      const rule = `must be a whole number from 0 to ${MAX_VERSION}, not ${version}`;
      throw new EngineError('invalid_workflow', `The version of workflow '${name}' ${rule}.`);
    }
    this.definitions.set(name, definition);
  }

  /** Leaves a workflow's runs to other processes. */
  forget(workflow: string): void {
    this.definitions.delete(workflow);
  }

  /** Has runs reach workers through a broker instead of by polling. Call it before `startWorker`. */
  dispatchThrough(broker: Broker): void {
    this.broker = broker;
  }

  /** For tests: has passes dropped where `interrupter` says, so that their runs are replayed. */
  interruptWith(interrupter: Interrupter): void {
    this.worker.interrupter = interrupter;
  }

  /** For tests: acts at once on a signal that was written straight to the store. */
  nudge(runId: string): void {
    this.worker.nudge(runId);
  }

  /**
   * Begins to execute runs, unless the `worker` option is false. Until then they only queue. With
   * `ownRunsOnly`, it leaves alone the runs that were not started here.
   */
  startWorker({ ownRunsOnly = false } = {}): void {
    if (this.stopping) return;
    if (!ownRunsOnly || !this.options.worker) this.own = undefined;
    this.dispatcher = this.createDispatcher();
    this.worker.start();
    this.worker.detached(() => this.dispatcher.start());
    if (this.options.worker && !this.own) this.worker.detached(() => this.monitor.start());
    const sweep = Math.min(this.broker?.sweep ?? this.options.lease, MAX_TIMER_MS);
    if (this.options.worker) this.worker.detached(() => this.outbox.start(sweep));
  }

  /** Lets steps in flight finish for up to `grace` milliseconds, then hands every run back. */
  stop({ grace = GRACE_MS }: { grace?: number } = {}): Promise<void> {
    // With the database out of reach, the leases are left to run out.
    this.stopping ??= within(grace + RELEASE_MS, this.shutDown(grace)).then(() =>
      this.runs.close(),
    );
    return this.stopping;
  }

  /** Commits a new run. `created` is false when one of its keys gave an earlier one. */
  async start(request: StartRequest): Promise<{ runId: string; created: boolean }> {
    const run = this.newRun(request);
    const concurrency = this.definitions.get(run.workflow)?.concurrency;
    if (concurrency) await this.enqueue(run, request, concurrency);
    const startKey = toStartKey(request);
    const { transaction, delay } = request;
    if (transaction) return this.startIn(transaction, { run, startKey, delay });
    this.own?.add(run.id);
    const earlier = await this.worker.detached(() =>
      this.dispatcher.submit(run, (lease) => this.create({ run, startKey, lease, delay })),
    );
    if (!earlier) return { runId: run.id, created: true };
    if (earlier.id !== run.id) this.own?.delete(run.id);
    if (!request.parent && request.scheduledAt === undefined) requireSameInput(earlier, run);
    await this.own?.adopt(earlier.id);
    return { runId: earlier.id, created: false };
  }

  /**
   * What a worker with these definitions would do with an open run. No step is executed and nothing is
   * stored. Code that asks for no step for `patience` milliseconds is given up.
   */
  async forecast(history: RunHistory, patience: number): Promise<Forecast> {
    const { workflow, version, failure, cancelRequested } = history.run;
    const definition = this.definitions.get(workflow);
    if (!definition) return { kind: 'unknown' };
    if (version > definition.version) return { kind: 'later', version, known: definition.version };
    if (failure || cancelRequested) return { kind: 'ending' };
    const trial = new Trial(history, definition, this.store, this.options);
    return this.worker.detached(() => trial.begin(patience));
  }

  /** Runs without their values, newest first. */
  list(query: RunQuery): Promise<RunOutline[]> {
    return this.store.list(query);
  }

  /** The open questions that were asked with this inbox, oldest first. */
  inbox(inbox: string, after?: InboxPosition): AsyncIterable<OpenQuestion> {
    return this.store.inbox(inbox, after);
  }

  /** Nobody can execute the run before the commit, so it is stored without a lease. */
  private async startIn(transaction: HostTransaction, newRun: NewRun) {
    const earlier = await transaction.run((store) => store.create(newRun));
    if (earlier) requireSameInput(earlier, newRun.run);
    const runId = (earlier ?? newRun.run).id;
    transaction.afterCommit(() => {
      // It is added at once. Children that cannot be read are left to other processes.
      void this.worker.detached(() => this.own?.adopt(runId).catch(() => undefined));
      this.worker.nudge(runId);
    });
    return { runId, created: !earlier };
  }

  private createDispatcher(): Dispatcher {
    const { store, worker, claimer, notifier, definitions, broker, own } = this;
    const polling = new PollingDispatcher(worker, claimer, this.options, own);
    if (!broker) return polling;
    const options = own ? { ...this.options, worker: false } : this.options;
    const scheduler = new TicketScheduler(store, broker, definitions, options);
    const queue = new QueueDispatcher(worker, claimer, notifier, broker, scheduler, options);
    return own ? new SharingDispatcher(polling, queue) : queue;
  }

  private async shutDown(grace: number): Promise<void> {
    await Promise.all([this.worker.drain(grace), this.dispatcher.stop(), this.monitor.stop()]);
    await this.outbox.stop();
    // By the next turn, the runs that were being stored have been set aside too.
    await new Promise(setImmediate);
    await this.dispatcher.handOver();
  }

  private newRun(request: StartRequest): RunRecord {
    const { id = newId(), workflow, input, principal, isFromApp, parent, traceparent } = request;
    const definition = this.definitions.get(workflow);
    if (!definition) {
      throw new EngineError('unknown_workflow', `There is no workflow named '${workflow}'.`);
    }
    return {
      id,
      workflow,
      deployment: request.deployment,
      key: request.key,
      subjects: request.subjects,
      version: definition.version,
      principal: copyPrincipal(principal),
      isFromApp,
      status: request.delay ? 'waiting' : 'running',
      timeLeft: definition.timeout,
      input: encode(input, this.options.valueBytes, "The workflow's input"),
      parentId: parent?.runId,
      depth: parent ? parent.depth + 1 : 0,
      scheduledAt: request.scheduledAt,
      traceparent,
      traceFields: request.traceFields,
      cancelRequested: false,
      signals: 0,
      takeovers: 0,
      createdAt: Date.now(),
      // Its end is spread over a copy, which is far slower if that adds fields.
      output: undefined,
      endedAt: undefined,
    };
  }

  /** A run is in line from its start, so that runs begin in that order whichever is claimed first. */
  private async enqueue(run: RunRecord, request: StartRequest, concurrency: Concurrency) {
    run.queue = queueOf(run, request.concurrencyKey);
    if (!concurrency.joinsLater && run.status === 'running') run.place = 'queued';
    await refuseOwnQueue(this.store, run, concurrency);
  }

  /** A caller is waiting, so this rides out a dropped connection but not an outage. */
  private async create(run: NewRun): Promise<RunRecord | undefined> {
    for (const delay of START_RETRY_MS) {
      try {
        return await this.store.create(run);
      } catch (error) {
        if (EngineError.is(error)) throw error;
        await pause(delay);
      }
    }
    return this.store.create(run);
  }
}

function toStartKey(request: StartRequest): string | undefined {
  const { principal, workflow, idempotencyKey, parent } = request;
  if (parent) return digest([parent.runId, parent.key]);
  if (request.scheduledAt !== undefined) return digest(['schedule', workflow, request.scheduledAt]);
  if (idempotencyKey === undefined) return undefined;
  return digest([principal.id, principal.tenant ?? null, workflow, idempotencyKey]);
}

function requireSameInput({ id, input: a }: RunRecord, { input: b }: RunRecord): void {
  if (a === b || isDeepStrictEqual(decodeValue(a), decodeValue(b))) return;
  throw new EngineError(
    'idempotency_conflict',
    `This idempotency key has already started run ${id} with other input. ` +
      'Send the same input to get that run, or a new key to start another.',
  );
}
