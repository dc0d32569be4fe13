import { Injectable } from '@nestjs/common';
import {
  Engine,
  EngineError,
  hasEnded,
  INPUT_ONLY,
  type RunSnapshot,
} from '../../../lib/engine/index.js';
import { newId } from '../../../lib/values/id.js';
import { serialize } from '../../../lib/values/serialize.js';
import type { Caller } from '../../auth/caller.js';
import { covers, narrows } from '../../auth/mandate.js';
import type { StartedRun } from '../../calls/call-end.js';
import type { CheckedCall } from '../../calls/call.js';
import type { RunStarter } from '../../calls/execution/run-starter.js';
import { Refusal } from '../../calls/refusal.js';
import { activeCarrier } from '../../calls/tracing.js';
import { withNotices } from '../../calls/results/reply.js';
import { logError } from '../../host/log.js';
import { runsIn } from '../../storage/runs/index.js';
import { concurrencyKeyOf } from '../execution/concurrency-key.js';
import { AwaitedRuns } from './awaited-runs.js';
import { OUTCOMES } from './end.recorder.js';
import { RunAccessPolicy } from './run-access.policy.js';
import { keyOf } from './run-key.js';
import type { Run } from './run.js';
import { RunPresenter } from './run.presenter.js';
import { RunService } from './run.service.js';

/** Starts the runs of calls in the engine. */
@Injectable()
export class EngineRunStarter implements RunStarter {
  constructor(
    private readonly engine: Engine,
    private readonly runs: RunService,
    private readonly presenter: RunPresenter,
    private readonly policy: RunAccessPolicy,
    private readonly awaited: AwaitedRuns,
  ) {}

  async start(call: CheckedCall, isShown: boolean): Promise<string> {
    const id = call.request.newRunId ?? newId();
    // Before it is stored, since it may end at once.
    if (isShown) this.awaited.add(id, call);
    let runId: string | undefined;
    try {
      return (runId = await this.store(call, id));
    } finally {
      if (runId !== id) await this.awaited.release(id, call);
    }
  }

  private async store(call: CheckedCall, id: string): Promise<string> {
    const { idempotencyKey, traceparent } = call;
    const { origin, caller, name: workflow, parent, scheduledAt, runDelay: delay } = call.request;
    const input = call.invocation.sent();
    const deployment = call.tool.deploymentOf?.(input as never);
    const transaction = call.request.joined && runsIn(call.request.joined);
    const key = keyOf(call);
    const { traceparent: _active, ...traceFields } = activeCarrier();
    try {
      const { runId, created } = await this.engine.start({
        id,
        workflow,
        deployment,
        key,
        subjects: call.audit.subjects,
        transaction,
        input,
        scheduledAt,
        delay,
        principal: caller.principal,
        traceparent,
        traceFields: Object.keys(traceFields).length > 0 ? traceFields : undefined,
        isFromApp: origin === 'app',
        idempotencyKey,
        concurrencyKey: concurrencyKeyOf(call.invocation),
        parent,
      });
      if (!created) await this.requireCovered(caller, runId);
      return runId;
    } catch (error) {
      if (error instanceof Refusal) throw error;
      if (EngineError.is(error)) {
        const status = error.code.endsWith('_conflict') ? 409 : 400;
        throw new Refusal('invalid', error.message, { status, code: error.code });
      }
      logError(`The run of call ${call.id} could not be stored`, error);
      const message = `The run could not be stored. Try again with the same idempotencyKey. The call id is ${call.id}.`;
      throw new Refusal('error', message, { transient: true });
    }
  }

  async isOpenTo(caller: Caller, runId: string): Promise<boolean> {
    const run = await this.engine.runs.get(runId, INPUT_ONLY);
    if (!run || !this.policy.maySee({ kind: 'owner', caller }, run)) return false;
    return (await this.policy.standingOf(caller, run)) === 'open';
  }

  async show(call: CheckedCall, runId: string): Promise<StartedRun> {
    const snapshot = await this.settled(call, runId);
    call.audit.note({ subjects: snapshot?.subjects });
    // The run has been stored, so a failure here would invite a second one.
    const next = 'Call run_get with this runId later.';
    const run: Run = snapshot
      ? await this.presenter.forModel(snapshot, call, 'open')
      : { runId, workflow: call.request.name, status: 'running', steps: [], next };
    const error = run.status === 'failed' ? run.error?.message : undefined;
    return {
      kind: 'run',
      outcome: OUTCOMES[run.status],
      error,
      runId,
      shown: withNotices(serialize(run), call.remarks),
    };
  }

  private async settled(call: CheckedCall, runId: string): Promise<RunSnapshot | undefined> {
    const unread = (error: unknown) => {
      logError(`Run ${runId} could not be read`, error);
      return undefined;
    };
    let snapshot: RunSnapshot | undefined;
    let isLeftToCall: boolean;
    try {
      await this.requireCovered(call.request.caller, runId);
      snapshot = await this.runs.settled(runId, call, call.tool).catch(unread);
    } finally {
      isLeftToCall = await this.awaited.release(runId, call);
    }
    if (!isLeftToCall || (snapshot && hasEnded(snapshot))) return snapshot;
    // It has ended just as the wait did, and no other row is going to say so.
    return this.runs.stored(runId).catch(unread);
  }

  /** A key can lead an agent to a run that its person has started, or another of their agents. */
  private async requireCovered({ principal }: Caller, runId: string): Promise<void> {
    const run = narrows(principal.mandate) && (await this.engine.runs.get(runId, INPUT_ONLY));
    if (!run || covers(principal, run.principal.mandate)) return;
    const message =
      'This has already been started, with wider rights than this agent has, so the run is not shown.';
    throw new Refusal('invalid', message, { status: 409 });
  }
}
