import { decodeValue } from '../../../values/checkpoint.js';
import { errorMessage } from '../../../values/errors.js';
import { EngineError } from '../../engine-error.js';
import type { EngineOptions, WorkflowDefinition } from '../../options.js';
import { ActivityCounter } from '../../replay/activity.counter.js';
import { CheckpointJournal } from '../../replay/checkpoint.journal.js';
import { callInTurn } from '../../replay/delivery.queue.js';
import { FailureTranslator } from '../../replay/failure.translator.js';
import type { Enclosure, RunContext } from '../../run-context.js';
import type { OpenStep } from '../../steps/open-step.js';
import type { AttemptInFlight, PassContext } from '../../steps/pass-context.js';
import { stepMethods } from '../../steps/step-methods.js';
import type { StepRequest, StepSource } from '../../steps/step-request.js';
import { StepRunner } from '../../steps/step.runner.js';
import { copyPrincipal } from '../../store/encode.js';
import { Lease } from '../../store/lease.js';
import type { RunHistory, RunRecord } from '../../store/records.js';
import type { RunStore } from '../../store/run-store.js';
import { WaitTracker } from '../../waits/wait.tracker.js';
import { HistoryGuard } from './history.guard.js';
import type { Forecast, Prospect } from './prospect.js';

/** A lease that sends nothing to the store. Its reads go through `write` too. */
class NoLease extends Lease {
  override async write(): Promise<boolean> {
    return false;
  }
}

const ignore = () => {};
const refuse = () => Promise.reject(new Error('A trial executes nothing.'));

/**
 * A pass over a run that this process does not own, to learn what a worker would do with it. It has a
 * worker's step runner and guard, but leaves every step without an outcome where it is.
 */
export class Trial implements PassContext, StepSource {
  readonly run: RunRecord;
  readonly options: EngineOptions;
  readonly lease: Lease;
  readonly journal: CheckpointJournal;
  readonly failures: FailureTranslator;
  readonly waits: WaitTracker;
  readonly guard: HistoryGuard;
  readonly activity = new ActivityCounter(() => this.advance());
  readonly attempts = new Map<string, AttemptInFlight>();
  readonly stalls = { prepare: refuse, watch: () => ignore };
  readonly children = { cancel: refuse, retry: refuse };
  readonly block = ignore;
  readonly drain = ignore;
  hasOutcome = false;
  isLeaving = false;
  private readonly steps = new StepRunner(this);
  /** Whether the code has come to a step that a worker would execute or wait for. */
  private hasOpenStep = false;
  /** Why an answer that the run waits for would fail it. */
  private objection?: Prospect;
  private hasReturned = false;
  private isCallerInDoubt = false;
  private enclosure?: Enclosure;
  private timer?: NodeJS.Timeout;
  private onEnd: (forecast: Forecast) => void = ignore;

  constructor(
    { run, checkpoints }: RunHistory,
    private readonly definition: WorkflowDefinition,
    store: RunStore,
    options: EngineOptions,
  ) {
    this.run = run;
    this.options = { ...options, log: ignore };
    this.lease = new NoLease({ runId: run.id, token: '' }, 0, store, this.options);
    const followUps = { of: () => [], onCommit: ignore };
    this.journal = new CheckpointJournal(checkpoints, this.lease, ignore, ignore, followUps);
    this.failures = new FailureTranslator(run.id, this.options);
    this.waits = new WaitTracker(this, checkpoints, ignore);
    this.guard = new HistoryGuard(this, checkpoints, {
      execute: (changes) => this.execute(changes),
      hold: (mismatch) => this.end({ kind: 'held', ...mismatch }),
    });
  }

  /** Gives up once the code has asked for no step for `patience` milliseconds. Never rejects. */
  begin(patience: number): Promise<Forecast> {
    return new Promise((resolve) => {
      this.onEnd = resolve;
      this.timer = setTimeout(() => this.end({ kind: 'hangs' }), patience);
      this.execute().then(
        () => this.noteReturn(),
        (error: unknown) => this.fail(error),
      );
    });
  }

  request(request: StepRequest): Promise<unknown> {
    if (this.isLeaving) return new Promise(ignore);
    this.timer?.refresh();
    return this.steps.request({ ...request, perform: async (step) => this.standAt(step, request) });
  }

  fail(error: unknown): void {
    if (this.hasOutcome || this.isLeaving) return;
    this.hasOutcome = true;
    const message = errorMessage(error);
    if (EngineError.is(error) && error.traits.postponed)
      return this.end({ kind: 'postponed', message });
    void this.failures
      .ofRun(error)
      .then(({ code, step }) => this.end({ kind: 'fails', code, step, message }));
  }

  private async execute(changes?: Partial<RunContext>): Promise<unknown> {
    return this.definition.execute({ ...this.context(), ...changes }, decodeValue(this.run.input));
  }

  private context(): RunContext {
    const { id: runId, principal, version, depth, scheduledAt, subjects } = this.run;
    const doubtCaller = () => void (this.isCallerInDoubt = true);
    return {
      runId,
      principal: copyPrincipal(principal),
      version,
      depth,
      scheduledAt,
      subjects,
      ...stepMethods(this),
      guardHistory: (hostSteps) => this.guard.turnOn(hostSteps),
      // The result is kept from the host, where the app's interceptors would take the run for done.
      invoke: (method) =>
        callInTurn(method, (action) => this.journal.defer(action)).then(() => {
          this.noteReturn();
          return new Promise<never>(ignore);
        }),
      enclose: (enclosure) => {
        if (this.isLeaving) enclosure.onExit(true);
        else this.enclosure = enclosure;
      },
      stop: doubtCaller,
      postpone: async () => doubtCaller(),
      takePlace: async () => {},
      // The host's presenter would have the app's exception filters report a failure that is none yet.
      present: ignore,
      addSubjects: ignore,
      returned: ignore,
    };
  }

  private standAt({ name, recorded }: OpenStep, request: StepRequest): void {
    this.hasOpenStep = true;
    try {
      const error = recorded?.status === 'waiting' && request.objectTo?.(recorded);
      if (error)
        this.objection ??= { kind: 'fails', code: error.code, step: name, message: error.message };
    } catch (error) {
      this.fail(error);
    }
    this.activity.leave();
  }

  private noteReturn(): void {
    this.hasReturned = true;
    this.advance();
  }

  /** Concludes once nothing is under way, and the code has had a turn to ask for more. */
  private advance(): void {
    if (!this.hasOpenStep && !this.hasReturned) return;
    setImmediate(() => {
      if (this.activity.idle && !this.hasOutcome && !this.isLeaving) void this.conclude();
    });
  }

  private async conclude(): Promise<void> {
    if (this.objection) return this.end(this.objection);
    if (this.hasReturned) return this.end({ kind: 'fits' });
    this.hasOutcome = true;
    const [recorded] = await this.guard.findLeftBehind();
    this.end(recorded === undefined ? { kind: 'fits' } : { kind: 'unreached', recorded });
  }

  private end(prospect: Prospect): void {
    if (this.isLeaving) return;
    this.isLeaving = true;
    clearTimeout(this.timer);
    this.lease.close();
    this.journal.close();
    this.guard.close();
    this.enclosure?.onExit(true);
    this.onEnd({ ...prospect, isCallerInDoubt: this.isCallerInDoubt });
  }
}
