/** The middle value. */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/**
 * Takes each of `{ contender: async () => figure }` once a round, and gives the median of each.
 * The order turns by one every round, so that none always follows the same other.
 */
export async function interleave(rounds, contenders) {
  const names = Object.keys(contenders);
  const figures = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const place of names.keys()) {
      const name = names[(place + round) % names.length];
      figures[name].push(await contenders[name]());
    }
  }
  return Object.fromEntries(names.map((name) => [name, median(figures[name])]));
}
