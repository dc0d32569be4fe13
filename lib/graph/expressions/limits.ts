import { ExpressionError } from './fault.js';

/** What one expression may hold, and one template may cost. */
export const EXPRESSION_LIMITS = {
  /** In characters. */
  length: 4096,
  /** Values, names, operators and calls. */
  nodes: 500,
  /** Brackets, calls and fields inside one another. */
  nesting: 32,
  /** Of the lists and maps in a value. */
  depth: 128,
  /** Of a map key that is written or looked up, in characters. */
  keyLength: 1024,
  /**
   * A unit is about one item or eight characters. An operation costs a few. Other requests are
   * served between steps, but concurrent branches and passes evaluate their first steps in a row,
   * so up to 32 templates can run without a pause.
   */
  cost: 500_000,
} as const;

const CHARACTERS_PER_UNIT = 8;

/** Counts work, never time, so that a replay stops exactly where the first run did. */
export class Budget {
  private left: number = EXPRESSION_LIMITS.cost;

  spend(units: number): void {
    this.left -= units;
    if (this.left >= 0) return;
    throw ExpressionError.limit(
      `It costs more than the limit of ${EXPRESSION_LIMITS.cost} units`,
      'Use less data or fewer nested loops, or move the work into a tool.',
    );
  }

  spendOnText(length: number): void {
    this.spend(length / CHARACTERS_PER_UNIT);
  }
}

/** Refuses a value that is nested too deeply, or that holds itself. */
export function checkDepth(depth: number): void {
  if (depth <= EXPRESSION_LIMITS.depth) return;
  throw ExpressionError.limit(
    `A value is nested more than ${EXPRESSION_LIMITS.depth} levels deep`,
    'Select the part of it that you need.',
  );
}
