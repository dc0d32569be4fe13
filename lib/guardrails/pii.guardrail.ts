import { inspect } from 'node:util';
import { findPii, type Finding } from './find-pii.js';
import { GuardrailError } from './guardrail.js';
import { checkOptionNames } from './options.js';
import type { PiiKind } from './pii-detectors.js';
import { describePlace } from './place.js';
import { walk } from './walk.js';

/** Options of {@link PiiGuardrail}. */
export interface PiiGuardrailOptions {
  /**
   * The kinds to look for. All of them by default.
   *
   * - `ssn`: `123-45-6789` or `123 45 6789`, in the ranges that are issued.
   * - `card`: 14 to 19 digits, unbroken or grouped, with a network's prefix and a valid Luhn digit.
   * - `iban`: a known country's form with valid check digits, with or without spaces.
   * - `email`: an address in any script.
   * - `phone`: `+44 20 7946 0958`, `(415) 555-0123` or `415-555-0123`.
   *
   * Bare digits count as `ssn` or `phone` only after a label, which is the value's key or the words
   * before it, as in `Tel: 020 7946 0958`. UUIDs, dates, timestamps, prices and versions pass, and so
   * do digits inside a longer id such as `ORD-4111111111111111`.
   */
  detect?: readonly PiiKind[];
  /**
   * `block`, the default, refuses the call. `mask` puts `[card]`, `[email]` and so on instead. Masked
   * keys that would clash are numbered, as in `[email] (2)`.
   */
  action?: 'block' | 'mask';
}

const NAMES: Record<PiiKind, string> = {
  ssn: 'a social security number (ssn)',
  card: 'a payment card number',
  iban: 'a bank account number (iban)',
  email: 'an email address',
  phone: 'a phone number',
};
const KINDS = Object.keys(NAMES) as PiiKind[];

/**
 * Blocks or masks personal data, recognised by its format. It is a heuristic. It reads every
 * string, key and whole number at any depth, and a masked number becomes a string. It misses 13-digit
 * cards, and finds unbroken cards of a length that is rare for their network only after a label such
 * as `card`. Its errors name the kind and the path, never the value.
 *
 * @example
 * guardrails: { output: [new PiiGuardrail({ detect: ['card', 'ssn'], action: 'mask' })] }
 */
export class PiiGuardrail {
  private readonly kinds: readonly PiiKind[];
  private readonly action: 'block' | 'mask';

  constructor(options: PiiGuardrailOptions = {}) {
    checkOptionNames('PiiGuardrail', options, ['detect', 'action']);
    const { detect = KINDS, action = 'block' } = options;
    if (!Array.isArray(detect) || !detect.length || !detect.every((kind) => KINDS.includes(kind))) {
      throw new TypeError(
        `PiiGuardrail: detect must list one or more of ${KINDS.join(', ')}, not ${inspect(detect)}.`,
      );
    }
    if (action !== 'block' && action !== 'mask') {
      throw new TypeError(
        `PiiGuardrail: action must be 'block' or 'mask', not ${inspect(action)}.`,
      );
    }
    this.kinds = KINDS.filter((kind) => detect.includes(kind));
    this.action = action;
  }

  /** Gives nothing for a clean value. Otherwise gives a masked copy or throws `GuardrailError`. */
  check(value: unknown): unknown {
    return walk(value, (text, place) => {
      const findings = findPii(text, this.kinds, place.label);
      if (!findings[0]) return undefined;
      if (this.action === 'mask') return mask(text, findings);
      throw new GuardrailError(`Found ${NAMES[findings[0].kind]} ${describePlace(place)}.`);
    });
  }
}

function mask(text: string, findings: Finding[]): string {
  let masked = '';
  let position = 0;
  for (const { kind, start, end } of findings) {
    masked += `${text.slice(position, start)}[${kind}]`;
    position = end;
  }
  return masked + text.slice(position);
}
