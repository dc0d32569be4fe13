import { DETECTORS, type Detector, type PiiKind } from './pii-detectors.js';

/** A stretch of text that holds personal data. */
export interface Finding {
  kind: PiiKind;
  start: number;
  end: number;
}

const LABEL_LENGTH = 40;

/** Finds personal data in a text stored under `key`. Findings are in order and do not overlap. */
export function findPii(text: string, kinds: readonly PiiKind[], key = ''): Finding[] {
  if (text.length < 6) return [];
  const plain = plainForm(text);
  if (!/[\d@]/.test(plain)) return [];
  const findings: Finding[] = [];
  for (const kind of kinds) {
    for (const detector of DETECTORS[kind]) {
      for (const [start, end] of search(plain, detector, key)) findings.push({ kind, start, end });
    }
  }
  return merge(findings);
}

// Keeps the length, so that positions hold for the original text.
function plainForm(text: string): string {
  return text
    .replace(/[\uff01-\uff5e]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0))
    .replace(/[\u2010-\u2013\u2212]/g, '-')
    .replace(/[\u00a0\u2000-\u200a\u202f\u3000]/g, ' ')
    .replace(/\\[nrt]/g, '\n\n');
}

function* search(text: string, detector: Detector, key: string): Generator<[number, number]> {
  const { pattern, confirm, only, unless } = detector;
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const { index, 0: found } = match;
    // A wrong candidate may overlap a right one, as in "2026 4111 1111 1111 1111".
    pattern.lastIndex = index + 1;
    if (confirm && !confirm(found)) continue;
    if (only && !only.test(labelBefore(text, index, key))) continue;
    if (unless?.test(labelBefore(text, index, key))) continue;
    yield [index - (match.groups?.before?.length ?? 0), index + found.length];
  }
}

function labelBefore(text: string, index: number, key: string): string {
  const label = index ? text.slice(Math.max(0, index - LABEL_LENGTH), index) : key;
  return label
    .slice(-LABEL_LENGTH)
    .replace(/(?<=[a-z])(?=[A-Z])|[_-]/g, ' ')
    .toLowerCase();
}

function merge(findings: Finding[]): Finding[] {
  const merged: Finding[] = [];
  for (const finding of findings.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = merged.at(-1);
    if (last && finding.start < last.end) last.end = Math.max(last.end, finding.end);
    else merged.push(finding);
  }
  return merged;
}
