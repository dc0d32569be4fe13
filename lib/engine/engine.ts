import { setTimeout as pause } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { decodeValue } from '../values/checkpoint.js';
import { digest } from '../values/digest.js';
import { newId } from '../values/id.js';
import type { Principal } from '../values/principal.js';
import { encode } from './encode.js';
import { EngineError } from './engine-error.js';
import type { EngineOptions, WorkflowDefinition } from './options.js';
import type { RunRecord } from './records.js';
import { copyPrincipal, toSnapshot, type RunSnapshot } from './snapshot.js';
import type { NewRun, RunStore } from './store.js';
import { Watchers } from './watchers.js';
import { Worker } from './worker.js';

const RUN_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const MAX_VERSION = 2 ** 31 - 1;
const START_RETRY_MS = [20, 200];
const FIRST_POLL_MS = 25;
const LAST_POLL_MS = 500;
const GRACE_MS = 5000;

/** A request for a new run. */
export interface StartRequest {
  workflow: string;
  input: unknown;
  principal: Principal;
  /** A repeat by the same principal, in the same tenant and workflow, gives the first run. */
  idempotencyKey?: string;
}

/** Starts, executes and reads durable runs. Any number of engines may share one store. */
export class Engine {
  private readonly definitions = new Map<string, WorkflowDefinition>();
  private readonly watchers = new Watchers();
  private readonly worker: Worker;
  private stopping?: Promise<void>;
  private stopped = false;

  constructor(
    private readonly store: RunStore,
    private readonly options: EngineOptions,
  ) {
    this.worker = new Worker(store, this.definitions, this.watchers, options);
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

  /** Begins to execute runs, unless the `worker` option is false. Until then they only queue. */
  startWorker(): void {
    if (this.options.worker && !this.stopping) this.worker.start();
  }

  /** Lets steps in flight finish for up to `grace` milliseconds, then hands every run back. */
  stop({ grace = GRACE_MS }: { grace?: number } = {}): Promise<void> {
    return (this.stopping ??= this.worker.stop(grace).then(() => {
      this.stopped = true;
      this.watchers.notifyAll();
    }));
  }

  /** Commits a new run. `created` is false when its idempotency key gave an earlier one. */
  async start(request: StartRequest): Promise<{ runId: string; created: boolean }> {
    const run = this.newRun(request);
    const startKey = toStartKey(request);
    const earlier = await this.worker.admit(run, (lease) => this.create({ run, startKey, lease }));
    if (!earlier) return { runId: run.id, created: true };
    if (sameValue(earlier.input, run.input)) return { runId: earlier.id, created: false };
    throw new EngineError(
      'idempotency_conflict',
      `This idempotency key has already started run ${earlier.id} with other input. ` +
        'Send the same input to get that run, or a new key to start another.',
    );
  }

  /** The run as the store has it, or `undefined` for any text that is not a run's id. */
  async get(runId: string): Promise<RunSnapshot | undefined> {
    const running = this.worker.find(runId)?.running();
    const history = RUN_ID.test(runId) ? await this.store.read(runId) : undefined;
    return history && toSnapshot(history, history.run.status === 'running' ? running : undefined);
  }

  /** The run once it has ended, or as it stands at the timeout, the signal or shutdown. */
  async settled(
    runId: string,
    { timeout, signal }: { timeout: number; signal?: AbortSignal },
  ): Promise<RunSnapshot> {
    const deadline = performance.now() + timeout;
    const left = () => (signal?.aborted || this.stopped ? 0 : deadline - performance.now());
    for (let poll = FIRST_POLL_MS; ; poll = Math.min(poll * 2, LAST_POLL_MS)) {
      const local = this.worker.find(runId);
      if (local && left() <= 0) return local.snapshot();
      if (!local) {
        const snapshot = await this.get(runId);
        if (!snapshot) throw new EngineError('unknown_run', 'There is no run with this id.');
        if (snapshot.status !== 'running' || left() <= 0) return snapshot;
      }
      const wait = this.worker.find(runId) ? left() : Math.min(poll, left());
      const ended = await this.watchers.next(runId, wait, signal);
      if (ended) return ended.snapshot();
    }
  }

  private newRun({ workflow, input, principal }: StartRequest): RunRecord {
    const definition = this.definitions.get(workflow);
    if (!definition) {
      throw new EngineError('unknown_workflow', `There is no workflow named '${workflow}'.`);
    }
    return {
      id: newId(),
      workflow,
      version: definition.version,
      principal: copyPrincipal(principal),
      status: 'running',
      input: encode(input, this.options.valueBytes, "The workflow's input"),
      createdAt: Date.now(),
    };
  }

  /** A caller is waiting, so this rides out a dropped connection but not an outage. */
  private async create(run: NewRun): Promise<RunRecord | undefined> {
    for (const delay of START_RETRY_MS) {
      try {
        return await this.store.create(run);
      } catch {
        await pause(delay);
      }
    }
    return this.store.create(run);
  }
}

function toStartKey({ principal, workflow, idempotencyKey }: StartRequest): string | undefined {
  if (idempotencyKey === undefined) return undefined;
  return digest([principal.id, principal.tenant ?? null, workflow, idempotencyKey]);
}

function sameValue(a: string, b: string): boolean {
  return a === b || isDeepStrictEqual(decodeValue(a), decodeValue(b));
}
