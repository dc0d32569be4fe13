import type { INestApplicationContext } from '@nestjs/common';
import { Engine } from '../../lib/engine/index.js';
import { type Duration, parseDuration } from '../../lib/values/duration.js';
import { CheckService } from '../check/check.service.js';
import type { CheckOptions, CheckReport } from '../check/report.js';
import { reportText } from '../check/report-text.js';
import type { PrincipalInput, Restored } from '../options/auth-options.js';
import { Database } from '../storage/index.js';
import { requirePrincipal } from '../workflows/http-errors.js';
import { ListenerRegistry } from '../workflows/listeners/listener.registry.js';
import type { Run } from '../workflows/runs/run.js';
import { RunPresenter } from '../workflows/runs/run.presenter.js';
import { Scheduler } from '../workflows/schedules/scheduler.js';
import { WorkflowsService } from '../workflows/workflows.service.js';
import { DeliveryWaiter } from './delivery.waiter.js';
import { endSleep } from './end-sleep.js';
import { fireSchedule } from './fire-schedule.js';
import { InterruptionPlanner } from './interruption.planner.js';
import { PipelineCaller } from './pipeline-caller.js';
import { RunWaiter } from './run.waiter.js';
import type { TestCaller } from './test-caller.js';

/** The options of `McpTester.create`. */
export interface McpTesterOptions {
  /** How long a run may take to settle. Default `'4s'`, within the 5 s that test runners allow. */
  timeout?: Duration;
}

/**
 * Calls an app's tools and steers its runs from a test, with no HTTP server. A run has settled when
 * it has ended or must wait. `skipSleep`, `decide` and `respond` also find a wait in a run's children.
 *
 * @example
 * ```ts
 * const mcp = await McpTester.create(await Test.createTestingModule({ imports }).compile());
 * const { run } = await mcp.as({ id: 'clerk-1', roles: ['clerk'] }).call('wf_return_order', { orderId: 1 });
 * await mcp.send(run!.runId, 'parcel');
 * ```
 */
export class McpTester {
  private readonly runs: RunWaiter;
  private readonly interruptions: InterruptionPlanner;
  private readonly deliveries: DeliveryWaiter;

  private constructor(
    private readonly app: INestApplicationContext,
    private readonly engine: Engine,
    timeout: number,
  ) {
    this.runs = new RunWaiter(engine, app.get(RunPresenter), timeout);
    this.interruptions = new InterruptionPlanner(engine, timeout);
    this.deliveries = new DeliveryWaiter(
      engine,
      app.get(Database),
      app.get(ListenerRegistry),
      timeout,
    );
  }

  /** Takes a compiled testing module or an app, and initialises it unless that has been done. */
  static async create(
    app: INestApplicationContext,
    { timeout = '4s' }: McpTesterOptions = {},
  ): Promise<McpTester> {
    const milliseconds = parseDuration(timeout, 'timeout');
    const engine = engineOf(app);
    await app.get(Scheduler).stop();
    await app.init();
    return new McpTester(app, engine, milliseconds);
  }

  /** A caller. The app's guards see `headers`, and `user` (by default the principal) as `req.user`. */
  as(principal: PrincipalInput, request: Restored = {}): TestCaller {
    return new PipelineCaller(this.app, this.runs, requirePrincipal(principal), request);
  }

  /** The run once it has settled. Throws if it has not by the timeout. */
  settled(runId: string): Promise<Run> {
    return this.runs.settled(runId);
  }

  /** Gives a run an event, and gives the run once it has settled again. */
  async send(runId: string, event: string, payload?: unknown): Promise<Run> {
    await this.app.get(WorkflowsService).send(runId, event, payload);
    return this.settled(runId);
  }

  /**
   * Ends a `wf.sleep`, a `delay` or the pause before a step's next attempt of a run or its children, and
   * gives the run once it has settled again. `name` is needed when there are several.
   */
  async skipSleep(runId: string, name?: string): Promise<Run> {
    const found = await this.runs.onlyWait(runId, 'sleep', name);
    await endSleep(this.app.get(Database), found);
    this.engine.nudge(found.runId);
    return this.settled(runId);
  }

  /**
   * Starts the run of a schedule's next occurrence, or of one `at` a given time, and gives the run
   * once it has settled. Under the tester no schedule fires by itself. A time that has been fired
   * returns its run again. It throws if the start is refused, or if `overlap` would skip it.
   */
  async fireSchedule(workflow: string, { at }: { at?: Date } = {}): Promise<Run> {
    return this.settled(await fireSchedule(this.app, workflow, at));
  }

  /**
   * Drops the next run that finishes this step as a crash would, just after the step's checkpoint.
   * No `catch` or `finally` of the workflow runs, and other steps in flight are aborted.
   * Call it first and await it later: it gives the run once that has been replayed and has settled,
   * and rejects if no run has finished the step by the timeout.
   */
  interruptAfter(step: string): Promise<Run> {
    const resumed = this.interruptions.after(step).then((runId) => this.settled(runId));
    // The test awaits other things first, and a rejection meanwhile must not end its process.
    resumed.catch(() => undefined);
    return resumed;
  }

  /**
   * Resolves once the listeners have had every event so far. One that throws is tried again at once,
   * and if it fails for good, this rejects with its error.
   */
  delivered(): Promise<void> {
    return this.deliveries.drain();
  }

  /**
   * Compares the app with its lock file, as `nest-durable-mcp check` does, and also sees what has been
   * installed on the app. Rejects on any finding, with an error whose `cause` is the report.
   */
  async check(options: CheckOptions = {}): Promise<CheckReport> {
    const report = await this.app.get(CheckService).check(options);
    if (!report.ok) throw new Error(reportText(report), { cause: report });
    return report;
  }

  /** Closes the app. */
  async close(): Promise<void> {
    this.interruptions.close();
    await this.app.close();
  }
}

function engineOf(app: INestApplicationContext): Engine {
  if (typeof app?.get !== 'function')
    throw new Error('McpTester.create takes an app, or a testing module after await compile().');
  try {
    return app.get(Engine);
  } catch (cause) {
    throw new Error('The app does not import McpModule. Add McpModule.forRoot() to its imports.', {
      cause,
    });
  }
}
