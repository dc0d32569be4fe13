import { Injectable, InternalServerErrorException, NotFoundException } from '@nestjs/common';
import { Observable } from 'rxjs';
import type { EntityManager } from 'typeorm';
import { Engine, toKey, toSnapshot } from '../../lib/engine/index.js';
import { type Duration, parseDuration } from '../../lib/values/duration.js';
import { laterCaller } from '../auth/caller.js';
import { CallService } from '../calls/call.service.js';
import { markStarted } from '../calls/results/started-run.js';
import { startsRun } from '../catalog/catalog-tool.js';
import { ToolCatalog } from '../catalog/registry/tool.catalog.js';
import type { PrincipalInput } from '../options/auth-options.js';
import { Database, JoinedCall } from '../storage/index.js';
import { runsIn } from '../storage/runs/index.js';
import { requireDuration, requirePrincipal, rethrowForApp } from './http-errors.js';
import { RunDeleter } from './privacy/run.deleter.js';
import { startForApp } from './runs/app-start.js';
import { type RunTarget, toAddress } from './runs/run-key.js';
import type { Run, RunEvent, RunPage } from './runs/run.js';
import { RunPresenter } from './runs/run.presenter.js';
import { type RunFilter, RunService } from './runs/run.service.js';
import { onStepChange } from './runs/step-changes.js';

const APP = { kind: 'app' } as const;

/** The options of `WorkflowsService.start`. */
export interface StartOptions {
  /** Whose run it is. Its steps call tools with these roles and scopes. */
  principal: PrincipalInput;
  /** A repeat with the same key, principal and input gives the first run. */
  idempotencyKey?: string;
  /**
   * That of an open transaction. The run exists if and only if that commits, and begins then. The
   * audit row is written through it too, and no other connection is needed. A manager without an
   * open transaction on the module's `DataSource` is a `BadRequestException`.
   */
  manager?: EntityManager;
  /**
   * The run is stored now, and begins after this long. Its workflow's `timeout` counts from then.
   * Meanwhile it waits for `{ kind: 'sleep', name: 'delay' }`. An event is kept, and does not begin
   * it early.
   */
  delay?: Duration;
}

/** The options of `WorkflowsService.send`. */
export interface SendOptions {
  /** A repeat to the same run or key sends nothing and succeeds, even when the run has ended. */
  idempotencyKey?: string;
  /**
   * That of an open transaction. The event exists if and only if that commits. If the process dies
   * right after the commit, a worker delivers the event within `workflows.lease`, or BullMQ's `sweep`.
   *
   * On MySQL and MariaDB, sending by id locks the run until the commit, unless the transaction's
   * snapshot shows it as open. If a transaction that locked a new key rolls back, those that wait
   * for the key can deadlock.
   */
  manager?: EntityManager;
}

/**
 * Starts, follows and steers runs from the app's own code. It checks no roles and no ownership, so
 * guard whatever route exposes it. Its faults are Nest's HTTP exceptions.
 *
 * @example
 * ```ts
 * @Post('carrier')
 * onParcel(@Body() { id, orderId, parcel }: ParcelDto) {
 *   const run = { workflow: 'return_order', key: orderId };
 *   return this.workflows.send(run, 'parcel', parcel, { idempotencyKey: id });
 * }
 * ```
 */
@Injectable()
export class WorkflowsService {
  /** @internal */
  constructor(
    private readonly engine: Engine,
    private readonly runs: RunService,
    private readonly catalog: ToolCatalog,
    private readonly calls: CallService,
    private readonly presenter: RunPresenter,
    private readonly database: Database,
    private readonly deleter: RunDeleter,
  ) {}

  /** Validates the input, stores the run and gives it without waiting. The prefix may be left out. */
  async start(workflow: string, input: object | undefined, options: StartOptions): Promise<Run> {
    const principal = requirePrincipal(options?.principal);
    const name = this.catalog.toolName(workflow);
    const tool = this.catalog.get(name);
    if (!tool || !startsRun(tool))
      throw new NotFoundException(`There is no workflow named '${workflow}'.`);
    const { idempotencyKey } = options;
    const joined = await this.join(options.manager).catch(rethrowForApp);
    const runId = await startForApp(this.calls, {
      origin: 'app',
      caller: laterCaller(principal),
      name,
      input,
      idempotencyKey,
      runDelay: requireDuration(options.delay ?? 0, 'delay'),
      joined,
    }).catch((error: unknown) => this.explainStart(error, joined));
    const run = await (joined ? this.currentIn(joined, runId, name) : this.current(runId));
    return markStarted(run, principal);
  }

  /** The run, or nothing if there is none. */
  async get(runId: string): Promise<Run | undefined> {
    const snapshot = await this.engine.runs.get(runId);
    return snapshot && this.presenter.forApp(snapshot);
  }

  /** One page of runs, newest first. A `tenant` or `principalId` that is set to `undefined` throws. */
  list(filter: RunFilter = {}): Promise<RunPage> {
    return this.runs.list(APP, filter).catch(rethrowForApp);
  }

  /** The run once it has ended, or as it stands at the timeout, the signal or shutdown. */
  async wait(
    runId: string,
    { timeout, signal }: { timeout?: Duration; signal?: AbortSignal } = {},
  ): Promise<Run> {
    const limit = timeout === undefined ? undefined : parseDuration(timeout, 'timeout');
    return this.engine.runs
      .ended(runId, { timeout: limit, signal })
      .then((run) => this.presenter.forApp(run), rethrowForApp);
  }

  /** Each step as it stands, and then each change, on any replica. It completes when the run ends. */
  watch(runId: string): Observable<RunEvent> {
    return new Observable((subscriber) => {
      const controller = new AbortController();
      const onSnapshot = onStepChange((step) => subscriber.next({ runId, step }));
      this.engine.runs
        .ended(runId, { signal: controller.signal, onSnapshot })
        .catch(rethrowForApp)
        .then(
          () => subscriber.complete(),
          (error: unknown) => subscriber.error(error),
        );
      return () => controller.abort();
    });
  }

  /**
   * Gives an event for `wf.event` to the run with an id, or to the open run with a key. It is kept
   * if the run is not waiting for it yet.
   */
  async send(
    run: string | RunTarget,
    event: string,
    payload?: unknown,
    { idempotencyKey: given, manager }: SendOptions = {},
  ): Promise<void> {
    try {
      const isTarget = typeof run === 'object' && run !== null;
      const to = isTarget ? toAddress(run, (name) => this.catalog.toolName(name)) : String(run);
      const idempotencyKey = given === undefined ? undefined : toKey(given, 'idempotencyKey');
      const joined = await this.join(manager);
      const transaction = joined && runsIn(joined);
      await this.engine.signals.send(to, event, payload, { idempotencyKey, transaction });
    } catch (error) {
      rethrowForApp(error);
    }
  }

  /** Has a run abort its steps and undo those that have finished. It does not wait for that. */
  async cancel(runId: string): Promise<Run> {
    await this.runs
      .find(APP, runId)
      .then((run) => this.runs.cancel(run))
      .catch(rethrowForApp);
    return this.current(runId);
  }

  /** Has a failed run go on from the step that failed, even one whose outcome is unknown. */
  async retry(runId: string): Promise<Run> {
    await this.runs
      .find(APP, runId)
      .then((run) => this.runs.retry(run, true))
      .catch(rethrowForApp);
    return this.current(runId);
  }

  /**
   * Deletes a run that has ended, with its children. Its audit rows stay. One is added, with the
   * tool `runs:delete`.
   */
  delete(runId: string): Promise<void> {
    return this.deleter.delete(runId).catch(rethrowForApp);
  }

  private async join(manager?: EntityManager): Promise<JoinedCall | undefined> {
    return manager === undefined ? undefined : new JoinedCall(this.database, manager);
  }

  private explainStart(error: unknown, joined?: JoinedCall): never {
    const isFault = error instanceof InternalServerErrorException;
    if (joined || !isFault || !this.database.connections.isTaken) throw error;
    throw new InternalServerErrorException(
      `${error.message} A transaction holds the database's only connection. To start a run ` +
        'inside a transaction, pass its `manager` to start.',
    );
  }

  /** A run that has taken its key since the transaction's snapshot is known only by its id. */
  private async currentIn(joined: JoinedCall, runId: string, workflow: string): Promise<Run> {
    const history = await runsIn(joined).run((store) => store.read(runId));
    if (history) return this.presenter.forTransaction(toSnapshot(history));
    const next = 'Call run_get with this runId later.';
    return { runId, workflow, status: 'running', steps: [], next };
  }

  private current(runId: string): Promise<Run> {
    return this.wait(runId, { timeout: 0 });
  }
}
