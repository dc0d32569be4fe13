import { is } from '../../../extension/index.js';

/** How much of a thread an agent's model is given. */
export interface MemoryOptions {
  /**
   * The most earlier messages, from 2 up. A turn's tool calls count as one, and so do their results.
   * They always begin with a question, and never separate a call from its result. Default 20.
   */
  messages?: number;
  /**
   * Older messages are summarised once those not yet summarised pass this many tokens, estimated at
   * four bytes each. A summary is cut at 8,000 characters. Default 4000. The newest exchanges stay
   * whole, up to half of this budget. Summarizing raises a lower `maxOutputTokens` to 2,000.
   */
  summarizeAfter?: number | false;
}

/** The rule for those options. */
export const memoryRule = is.shape({
  messages: is.must(
    'a whole number from 2 up, which is a question and its answer',
    (value) => Number.isSafeInteger(value) && Number(value) >= 2,
  ),
  summarizeAfter: is.or(false, is.count),
});

/** The options with their defaults. `budget` is infinite where nothing is summarised. */
export function memoryLimits(memory?: boolean | MemoryOptions): { window: number; budget: number } {
  const { messages = 20, summarizeAfter = 4000 } = typeof memory === 'object' ? memory : {};
  return { window: messages, budget: summarizeAfter || Infinity };
}
