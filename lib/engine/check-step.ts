import { EngineError } from './engine-error.js';

const MAX_NAME = 200;
const OPTIONS = new Set(['report']);
// Databases refuse NUL, replace half a surrogate pair, or ignore trailing spaces when comparing.
const UNSTORABLE = /[\p{Cc}\p{Cs}]|^\s|\s$/u;

/** The error for a call of `wf.step` that breaks its rules, if it does. */
export function checkStep(name: unknown, fn: unknown, options: unknown): EngineError | undefined {
  if (typeof name !== 'string' || !name || name.length > MAX_NAME || UNSTORABLE.test(name)) {
    const given = typeof name === 'string' ? JSON.stringify(name.slice(0, MAX_NAME)) : typeof name;
    return invalid(
      `A step's name must be 1 to ${MAX_NAME} characters, with no control character and no ` +
        `space at either end, not ${given}.`,
    );
  }
  if (typeof fn !== 'function') {
    return invalid(`Step '${name}' needs a function: wf.step('${name}', () => ...).`);
  }
  const unknown = Object.keys(options ?? {}).find((key) => !OPTIONS.has(key));
  if (unknown === undefined) return undefined;
  return invalid(`Step '${name}' has no option '${unknown}'. Known: ${[...OPTIONS].join(', ')}.`);
}

function invalid(message: string): EngineError {
  return new EngineError('invalid_step', message);
}
