import { digest } from '../../values/digest.js';
import type { JsonObject, JsonValue } from '../../values/json.js';

const MAX_NAME = 180;

/** The passes of one loop, or the branches of one step. */
export interface Siblings {
  /** Once one has failed, the others start no more steps. */
  hasFailed: boolean;
}

interface Nesting {
  outer: Frame;
  siblings: Siblings;
  /** Whether the step that holds it has an `error` route. */
  hasErrorRoute: boolean;
  variables?: JsonObject;
}

/** One walk through a body: the workflow itself, a loop's pass or a branch. */
export class Frame {
  readonly results = new Map<string, JsonValue>();
  /** The failure whose route was last taken. */
  error?: JsonObject;
  private readonly visits = new Map<string, number>();

  constructor(
    private readonly prefix = '',
    private readonly nesting?: Nesting,
  ) {}

  /** Whether a route further out would take a failure that ends this walk. */
  get isCaught(): boolean {
    const { nesting } = this;
    return nesting !== undefined && (nesting.hasErrorRoute || nesting.outer.isCaught);
  }

  get isStopped(): boolean {
    const { nesting } = this;
    return nesting !== undefined && (nesting.siblings.hasFailed || nesting.outer.isStopped);
  }

  /** The name of the checkpoint for another visit to a step. */
  visit(id: string): string {
    const count = (this.visits.get(id) ?? 0) + 1;
    this.visits.set(id, count);
    const name = this.prefix + (count === 1 ? id : `${id}#${count}`);
    return name.length <= MAX_NAME ? name : `${digest(name).slice(0, 16)}…${name.slice(-150)}`;
  }

  /** What expressions see of this walk and those around it. */
  variables(): JsonObject {
    const outer = this.nesting?.outer.variables() ?? {};
    const steps = { ...(outer.steps as JsonObject), ...Object.fromEntries(this.results) };
    return {
      ...outer,
      ...this.nesting?.variables,
      ...(this.error && { error: this.error }),
      steps,
    };
  }
}
