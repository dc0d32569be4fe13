import type { Duration } from '../../lib/values/duration.js';
import * as is from './rules.js';

/** Below this, the advice on how to read the rest would leave no room for the result. */
const LEAST_CHARACTERS = 2000;

/** The `results` option of the module or of a tool. */
export interface ResultsOptions {
  /**
   * A result that is longer, or is over `limits.resultBytes`, is stored. At least 2,000. Default 40,000.
   *
   * The first part that is sent takes half of this, since a reply has its data both as text and as
   * `structuredContent`. Its `$more` is `{ resultId, path, total, shown, next }` for the largest part
   * that was cut, and `$notice` names any others. `result_read` gives `{ items, total, offset }`, or
   * `{ text, total, offset }`, with `$more` until the last page. Rows for which its `where` throws
   * are left out and counted in `$notice`.
   */
  maxCharacters?: number;
  /** How long a stored result can be read. Default `'1h'`. */
  keep?: Duration;
}

/** The module's `results`, or a tool's. */
export const resultsRule = is.or(
  false,
  is.shape({
    maxCharacters: is.must(
      `a whole number of at least ${LEAST_CHARACTERS}`,
      (value) => Number.isSafeInteger(value) && Number(value) >= LEAST_CHARACTERS,
    ),
    keep: is.duration(1),
  }),
);
