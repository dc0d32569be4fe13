import { EngineError } from '../engine-error.js';
import { type Checkpoint, isFinished } from '../store/records.js';
import { StepPromise } from '../waits/step.promise.js';
import { checkStep } from './check-step.js';
import { OpenStep } from './open-step.js';
import type { PassContext } from './pass-context.js';
import {
  formerNames,
  resultOf,
  rowName,
  type StepRequest,
  type StepSource,
} from './step-request.js';

/** Gives each step that a workflow asks for its recorded outcome, or has it performed. */
export class StepRunner implements StepSource {
  /** Every step that this pass has been asked for, by the name of its row. */
  readonly requested = new Map<string, Pick<StepRequest, 'options' | 'read'>>();
  /** Whether any of them is a child. */
  hasChildren = false;
  /** Their names, present and former. */
  private readonly names = new Set<string>();

  constructor(private readonly pass: PassContext) {}

  request(request: StepRequest): Promise<unknown> {
    return new StepPromise((resolve, reject) => {
      const refusal = this.refusal(request);
      if (!refusal) return this.take(request, resolve, reject);
      // The run fails even if the code catches this: a retry loop would otherwise never end.
      if (this.pass.hasOutcome) return this.pass.block();
      this.pass.fail(refusal);
      this.pass.journal.defer(() => reject(refusal));
    }, request.audience);
  }

  private refusal(request: StepRequest): EngineError | undefined {
    const { name, kind } = request;
    if (kind === 'undo') return undefined;
    const invalid = checkStep(name, () => request.check());
    if (invalid) return invalid;
    const used = this.names.has(name)
      ? name
      : formerNames(request.options).find((each) => this.names.has(each));
    if (used !== undefined) {
      const fix = "Give each step a name of its own; in a loop, add the item's id.";
      return new EngineError(
        'duplicate_step',
        `The step name '${used}' is used twice in this run. ${fix}`,
      );
    }
    const { maxSteps } = this.pass.options;
    const recorded = this.pass.journal.get(rowName(request, this.pass.journal));
    if (!recorded && this.requested.size >= maxSteps) {
      return new EngineError(
        'too_many_steps',
        `A run may have ${maxSteps} steps. Split the work among child workflows.`,
      );
    }
    // Above all, nothing but an approval may stand for an approval.
    if (recorded && recorded.kind !== kind && (kind === 'approval' || !isFinished(recorded))) {
      const message = `Step '${name}' was of the kind ${recorded.kind} when this run recorded it. Give the new step another name.`;
      return new EngineError('invalid_step', message);
    }
    return undefined;
  }

  /**
   * Fails the run for a result that no longer holds, whatever the code catches. Gives the error for
   * the code, unless steps have followed, which the code must replay so that they can be undone.
   */
  private overrule(
    { name, ordinal }: Checkpoint,
    { code, message }: EngineError,
  ): Error | undefined {
    const { failures, journal } = this.pass;
    const thrown = { name: 'EngineError', code, message };
    const error = failures.toError({ thrown, shown: { code, step: name, message } });
    this.pass.fail(error);
    const isFollowed = journal.checkpoints.some(
      (each) => each.kind !== 'undo' && each.ordinal > ordinal,
    );
    return isFollowed ? undefined : error;
  }

  private take(
    request: StepRequest,
    resolve: (value: unknown) => void,
    reject: (error: Error) => void,
  ): void {
    const { pass } = this;
    const { kind, options = {} } = request;
    const name = rowName(request, pass.journal);
    this.names.add(request.name);
    for (const former of formerNames(options)) this.names.add(former);
    pass.guard.noteRequest(name);
    this.requested.set(name, { options, read: request.read });
    this.hasChildren ||= kind === 'child';
    pass.activity.enter();
    const deliver = (checkpoint: Checkpoint) => {
      const { failure } = checkpoint;
      pass.guard.noteDelivery(checkpoint);
      try {
        const objection = failure ? undefined : request.objectTo?.(checkpoint);
        const refusal = objection && this.overrule(checkpoint, objection);
        if (refusal) reject(refusal);
        else if (failure && !options.optional) reject(pass.failures.toError(failure));
        else resolve(resultOf(checkpoint));
      } catch (error) {
        pass.fail(error);
      }
      pass.activity.leave();
    };
    const recorded = pass.journal.get(name);
    if (recorded && isFinished(recorded)) return pass.journal.replay(recorded, deliver);
    const step = new OpenStep(pass, name, kind, options, deliver);
    const begin = () => {
      if (!step.mayGoOn) return step.abandon();
      request.perform(step).catch((error: unknown) => step.fail(error));
    };
    if (recorded || kind === 'undo') begin();
    else pass.guard.admit(step, begin);
  }
}
