import { EngineError } from './engine-error.js';
import type { EngineOptions } from './options.js';
import type { RunFailure, StepFailure } from './records.js';

const MAX_TEXT = 4000;

/** Turns what one run throws into records, and records back into errors. */
export class Failures {
  private readonly rethrown = new Map<unknown, RunFailure>();

  constructor(
    private readonly runId: string,
    private readonly host: Pick<EngineOptions, 'publicMessage' | 'log'>,
  ) {}

  /** The record of an error that a step threw. */
  ofStep(step: string, error: unknown): StepFailure {
    return { thrown: describe(error), shown: this.show(error, step) };
  }

  /** The record of an error that the workflow's method threw, be it a step's or its own. */
  ofRun(error: unknown): RunFailure {
    return this.show(error);
  }

  /** The error for the workflow's code. It comes from the record on the first pass too. */
  toError({ thrown, shown }: StepFailure): Error {
    const { message, ...fields } = thrown;
    const error = Object.assign(new Error(message), fields);
    this.rethrown.set(error, shown);
    return error;
  }

  private show(error: unknown, step?: string): RunFailure {
    const known = this.rethrown.get(error);
    if (known) return known;
    const place = step === undefined ? {} : { step };
    if (EngineError.is(error)) return { code: error.code, ...place, message: cut(error.message) };
    const code = step === undefined ? 'workflow_failed' : 'step_failed';
    return { code, ...place, message: cut(this.publicMessage(error) ?? this.mask(error, step)) };
  }

  private publicMessage(error: unknown): string | undefined {
    try {
      return this.host.publicMessage(error);
    } catch {
      return undefined;
    }
  }

  private mask(error: unknown, step?: string): string {
    const what = step === undefined ? 'The workflow' : `Step '${step}'`;
    this.host.log(`${what} failed in run ${this.runId}.`, error);
    return `${what} failed with an internal error. The server's log has it under run ${this.runId}.`;
  }
}

function describe(error: unknown): StepFailure['thrown'] {
  try {
    const { name, message, code, status } = Object(error) as Record<string, unknown>;
    return {
      name: typeof name === 'string' ? cut(name) : 'Error',
      message: cut(typeof message === 'string' ? message : String(error)),
      ...(typeof code === 'string' && { code: cut(code) }),
      ...(isFinite(code) && { code }),
      ...(isFinite(status) && { status }),
    };
  } catch {
    return { name: 'Error', message: 'The step threw a value that cannot be read.' };
  }
}

function isFinite(value: unknown): value is number {
  return Number.isFinite(value);
}

function cut(text: string): string {
  return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}…` : text;
}
