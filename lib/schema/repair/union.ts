import { allowsNull, alternatives, type Alternative } from '../json/alternatives.js';
import { memoize } from '../memoize.js';
import { isRecord, own, sameJson } from '../plain.js';
import { formatPath } from '../problems.js';
import type { JsonSchema } from '../types.js';
import type { Attempt } from './attempt.js';
import { parse, toAllowed } from './scalars.js';
import { mismatch } from './wording.js';

type Reader = (form: Alternative, value: unknown, attempt: Attempt) => unknown;

interface Reading {
  value: unknown;
  trial: Attempt;
}

/** Reads a value as the branch that needs the least repair, and refuses to choose between equals. */
export function readUnion(
  forms: readonly Alternative[],
  value: unknown,
  attempt: Attempt,
  readAs: Reader,
): unknown {
  if (value === null) {
    return forms.some(allowsNull) ? null : attempt.fail(mismatch(forms, value));
  }
  const candidates = narrow(forms, value);
  if (candidates.length === 1 && forms.length === 2 && forms.some(isNull)) {
    return readAs(candidates[0]!, value, attempt);
  }
  const readings: Reading[] = [];
  for (const form of candidates) {
    const trial = attempt.trial();
    const read = readAs(form, value, trial);
    if (!trial.problems.length && !trial.changes && !trial.fills) return read;
    readings.push({ value: read, trial });
  }
  const sound = readings.filter(({ trial }) => !trial.problems.length);
  if (sound.length) return choose(sound, attempt);
  if (!candidates.length && failOnTag(forms, value, attempt)) return undefined;
  return explain(readings, mismatch(forms, value), attempt);
}

function isNull(form: Alternative): boolean {
  return form.type === 'null';
}

/** Leaves out `null`, and among several objects those whose tag the value contradicts. */
function narrow(forms: readonly Alternative[], value: unknown): Alternative[] {
  const candidates = forms.filter((form) => !isNull(form));
  if (candidates.length < 2 || !candidates.some((form) => tags(form).length)) return candidates;
  const parsed = parse(value);
  return candidates.filter((form) => wrongTag(form, parsed) === undefined);
}

const tags = memoize((form: Alternative) =>
  Object.entries(form.properties ?? {}).flatMap(([key, property]) => {
    const options = alternatives(property);
    const allowed = options.flatMap((option) => option.enum ?? []);
    const isTag = options.every((option) => option.enum) && allowed.length === 1;
    return isTag && typeof allowed[0] !== 'object' ? [{ key, allowed }] : [];
  }),
);

function wrongTag(form: Alternative, value: unknown): string | undefined {
  if (!isRecord(value)) return undefined;
  return tags(form).find(({ key, allowed }) => {
    const tag = own(value, key) ?? undefined;
    return tag !== undefined && toAllowed(allowed, tag) === undefined;
  })?.key;
}

function failOnTag(forms: readonly Alternative[], value: unknown, attempt: Attempt): boolean {
  const parsed = parse(value);
  const key = forms.map((form) => wrongTag(form, parsed)).find(Boolean);
  if (key === undefined || !isRecord(parsed)) return false;
  const options = forms
    .flatMap<JsonSchema>((form) => own(form.properties, key) ?? [])
    .flatMap(alternatives);
  attempt.fail(mismatch(options, parsed[key]), key);
  return true;
}

function choose(sound: Reading[], attempt: Attempt): unknown {
  sound.sort((a, b) => a.trial.changes - b.trial.changes || a.trial.fills - b.trial.fills);
  const best = sound[0]!;
  const isRival = ({ trial, value }: Reading) =>
    trial.changes === best.trial.changes &&
    trial.fills === best.trial.fills &&
    !sameJson(value, best.value);
  if (best.trial.changes && sound.some(isRival)) {
    return attempt.fail('can be read in more than one way. Send exactly one of its declared forms');
  }
  attempt.adopt(best.trial);
  return best.value;
}

/** Reports the branch that came closest, or else what the union takes. */
function explain(readings: Reading[], otherwise: string, attempt: Attempt): undefined {
  const here = formatPath(attempt.walk.path);
  const [closest] = readings
    .map(({ trial }) => trial)
    .filter((trial) => trial.problems.some((problem) => problem.path !== here))
    .sort((a, b) => a.problems.length - b.problems.length);
  if (closest) attempt.adopt(closest);
  else attempt.fail(otherwise);
}
