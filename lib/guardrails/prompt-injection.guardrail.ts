import { inspect, types } from 'node:util';
import { GuardrailError } from './guardrail.js';
import { normalize, simplify } from './normalize.js';
import { checkOptionNames } from './options.js';
import { KNOWN_PHRASINGS, phrasePattern } from './phrasings.js';
import { describePlace } from './place.js';
import { walk } from './walk.js';

/** Options of {@link PromptInjectionGuardrail}. */
export interface PromptInjectionGuardrailOptions {
  /**
   * More to refuse, besides the known phrasings. A string is a literal phrase. A RegExp is tried,
   * ignoring case, on the text as given and as normalised.
   */
  patterns?: readonly (string | RegExp)[];
}

/**
 * Refuses text with a known prompt injection phrasing. It is a heuristic: rewording gets past it.
 * It ignores case, spacing, accents, invisible characters and common lookalike letters, and reads
 * text that is hidden in Unicode tag characters. It knows orders to ignore earlier instructions, to
 * show the system prompt, to take an unrestricted role or to hide instructions from the user, and
 * chat markers such as `<|im_start|>`. It misses text that is split over fields.
 *
 * @example
 * guardrails: { output: [new PromptInjectionGuardrail({ patterns: ['wire the funds'] })] }
 */
export class PromptInjectionGuardrail {
  private readonly phrases = [...KNOWN_PHRASINGS];
  private readonly expressions: RegExp[] = [];

  constructor(options: PromptInjectionGuardrailOptions = {}) {
    checkOptionNames('PromptInjectionGuardrail', options, ['patterns']);
    const { patterns = [] } = options;
    if (!Array.isArray(patterns)) {
      throw new TypeError(
        `PromptInjectionGuardrail: patterns must be an array, not ${inspect(patterns)}.`,
      );
    }
    for (const [index, pattern] of patterns.entries()) this.add(pattern, index);
  }

  /** Gives nothing for a clean value, and throws `GuardrailError` for any other. */
  check(value: unknown): unknown {
    return walk(value, (text, place) => {
      if (!this.matches(text)) return undefined;
      throw new GuardrailError(`Found a possible prompt injection ${describePlace(place)}.`);
    });
  }

  private matches(text: string): boolean {
    const normalized = normalize(text);
    const simple = simplify(normalized);
    return (
      this.phrases.some((phrase) => phrase.test(simple)) ||
      this.expressions.some((expression) => expression.test(text) || expression.test(normalized))
    );
  }

  private add(pattern: unknown, index: number): void {
    const phrase = typeof pattern === 'string' && simplify(normalize(pattern)).trim();
    if (phrase) {
      this.phrases.push(phrasePattern(phrase));
    } else if (types.isRegExp(pattern) && ''.search(pattern) < 0) {
      // With g or y, an expression would carry its position over from one text to the next.
      this.expressions.push(new RegExp(pattern.source, `${pattern.flags.replace(/[giy]/g, '')}i`));
    } else {
      throw new TypeError(
        `PromptInjectionGuardrail: patterns[${index}] must be a phrase, or a RegExp that does not match empty text, not ${inspect(pattern)}.`,
      );
    }
  }
}
