import { Injectable } from '@nestjs/common';
import type { RunSnapshot } from '../../lib/engine/index.js';
import type { Call } from '../calls/call.js';
import type { Subject } from '../calls/guardrails.js';
import { Refusal } from '../calls/refusal.js';
import type { Shaped } from '../calls/reply.js';
import { Results } from '../calls/results.js';
import { Catalog } from '../catalog/catalog.js';
import { type Run, toRun } from './run.js';

/** Shows runs to callers, each time through the output guardrails of the run's own tool. */
@Injectable()
export class RunPresenter {
  constructor(
    private readonly catalog: Catalog,
    private readonly results: Results,
  ) {}

  async present(snapshot: RunSnapshot, { subject }: Pick<Call, 'subject'>): Promise<Run> {
    const about = { ...subject, tool: this.catalog.get(snapshot.workflow) ?? subject.tool };
    const run = toRun(snapshot);
    if (run.error) run.error.message = await this.results.screenMessage(run.error.message, about);
    for (const step of run.steps)
      step.error &&= await this.results.screenMessage(step.error, about);
    try {
      run.output = await this.screen(run.output, about);
      for (const step of run.steps) step.result = await this.screen(step.result, about);
      return run;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(
        'blocked',
        `Run ${run.runId} is ${run.status}, so do not start it again, but its result is withheld: ${error.message}`,
      );
    }
  }

  /** One value of a run, as the guardrails let it out. */
  async screen(value: unknown, subject: Subject): Promise<unknown> {
    if (value === undefined || subject.tool.screensOutput) return value;
    return ((await this.results.screen({ value, notices: [] } as Shaped, subject)) as Shaped).value;
  }
}
