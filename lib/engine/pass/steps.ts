import { decodeValue } from '../../values/checkpoint.js';
import { EngineError } from '../engine-error.js';
import { type Checkpoint, isFinished, type StepKind } from '../records.js';
import type { StepOptions } from '../step-options.js';
import { checkStep } from './check-step.js';
import type { Pass } from './pass.js';
import { Slot } from './slot.js';

/** A step as the workflow asks for it. */
export interface StepRequest {
  name: string;
  kind: StepKind;
  options?: StepOptions;
  /** Throws if what the workflow gave is invalid. */
  check(): void;
  /** Does the step and finishes its slot. What it throws fails the step. */
  perform(slot: Slot): Promise<void>;
  /** For a child, what turns its output into the step's result. */
  read?: (output: unknown) => unknown;
}

/** Gives each step that a workflow asks for its recorded outcome, or has it performed. */
export class Steps {
  /** Every step that this pass has met, by name. */
  readonly met = new Map<string, Pick<StepRequest, 'options' | 'read'>>();
  /** Whether any of them is a child. */
  hasChildren = false;

  constructor(private readonly pass: Pass) {}

  /** The promise never settles if the step cannot be done in this pass. */
  request(step: StepRequest): Promise<unknown> {
    const result = new Promise((resolve, reject) => {
      const refusal = this.refusal(step);
      if (!refusal) return this.take(step, resolve, reject);
      // The run fails even if the code catches this: a retry loop would otherwise never end.
      if (this.pass.closing) return this.pass.block();
      this.pass.fail(refusal);
      this.pass.journal.defer(() => reject(refusal));
    });
    // A step may fail while the workflow awaits another, which must not end the process.
    result.catch(() => {});
    return result;
  }

  private refusal(step: StepRequest): EngineError | undefined {
    const { name, kind } = step;
    if (kind === 'undo') return undefined;
    const invalid = checkStep(name, () => step.check());
    if (invalid) return invalid;
    if (this.met.has(name)) {
      const fix = "Give each step a name of its own; in a loop, add the item's id.";
      return new EngineError(
        'duplicate_step',
        `The step name '${name}' is used twice in this run. ${fix}`,
      );
    }
    const { maxSteps } = this.pass.options;
    const recorded = this.pass.journal.get(name);
    if (!recorded && this.met.size >= maxSteps) {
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

  private take(
    step: StepRequest,
    resolve: (value: unknown) => void,
    reject: (error: Error) => void,
  ): void {
    const { pass } = this;
    const { name, kind, options = {} } = step;
    this.met.set(name, { options, read: step.read });
    this.hasChildren ||= kind === 'child';
    pass.activity.enter();
    const deliver = ({ result, failure }: Checkpoint) => {
      try {
        if (failure && !options.optional) reject(pass.failures.toError(failure));
        else resolve(result === undefined ? undefined : decodeValue(result));
      } catch (error) {
        pass.fail(error);
      }
      pass.activity.leave();
    };
    const recorded = pass.journal.get(name);
    if (recorded && isFinished(recorded)) return pass.journal.replay(recorded, deliver);
    const slot = new Slot(pass, name, kind, options, deliver);
    if (!slot.mayGoOn) return slot.abandon();
    step.perform(slot).catch((error: unknown) => slot.fail(error));
  }
}
