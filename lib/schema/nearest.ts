const MAX_LENGTH = 128;

/**
 * Finds the candidate that `name` most likely misspells, ignoring case and separators.
 *
 * @example nearest('nmae', ['name', 'email']) // 'name'
 */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > MAX_LENGTH) return undefined;
  const wanted = fold(name);
  let best: string | undefined;
  let limit = Math.min(3, Math.floor((wanted.length + 1) / 3));
  for (const candidate of candidates) {
    if (candidate.length > MAX_LENGTH) continue;
    const edits = distance(wanted, fold(candidate), limit);
    if (edits === 0) return candidate;
    if (edits > limit) continue;
    best = candidate;
    limit = edits - 1;
  }
  return best;
}

function fold(name: string): string {
  return name.toLowerCase().replace(/[\s._-]/g, '');
}

/** Edit distance in which swapping two neighbours is one edit. Gives up beyond `limit`. */
function distance(a: string, b: string, limit: number): number {
  if (Math.abs(a.length - b.length) > limit) return Infinity;
  let before: number[] = [];
  let last = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const replace = last[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const swap = swapped ? before[j - 2]! + 1 : Infinity;
      row.push(Math.min(last[j]! + 1, row[j - 1]! + 1, replace, swap));
    }
    if (Math.min(...row) > limit) return Infinity;
    [before, last] = [last, row];
  }
  return last[b.length]!;
}
