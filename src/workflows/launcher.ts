import { Inject, Injectable } from '@nestjs/common';
import { Engine, EngineError } from '../../lib/engine/index.js';
import { serialize } from '../../lib/values/serialize.js';
import type { Call } from '../calls/call.js';
import type { Arguments } from '../calls/host/request-view.js';
import { Refusal } from '../calls/refusal.js';
import { dataReply } from '../calls/reply.js';
import type { Ending, RunLauncher } from '../calls/run-launcher.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { toRun } from './run.js';

/** Starts the run of a call, and answers with it once it has ended or `workflows.wait` is over. */
@Injectable()
export class Launcher implements RunLauncher {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly engine: Engine,
  ) {}

  async launch(call: Call, input: Arguments): Promise<Ending> {
    call.runId = await this.start(call, input);
    const run = toRun(
      await this.engine.settled(call.runId, { timeout: this.settings.workflows.wait }),
    );
    const reply = dataReply(serialize(run));
    if (run.error)
      return { outcome: 'error', error: run.error.message, reply: { ...reply, isError: true } };
    return { outcome: run.status === 'running' ? 'pending' : 'ok', reply };
  }

  private async start({ request, idempotencyKey }: Call, input: Arguments): Promise<string> {
    try {
      const { principal } = request.caller;
      const { runId } = await this.engine.start({
        workflow: request.name,
        input,
        principal,
        idempotencyKey,
      });
      return runId;
    } catch (error) {
      throw EngineError.is(error) ? new Refusal('invalid', error.message) : error;
    }
  }
}
