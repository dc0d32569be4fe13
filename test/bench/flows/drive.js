/** Does `work(n)` on `lanes` lanes, `count` times or for `ms`, and says what that took. */
export async function drive({ lanes = 1, count = Infinity, ms = Infinity }, work) {
  const cpu = process.cpuUsage();
  const start = performance.now();
  let done = 0;
  const lane = async () => {
    while (done < count && performance.now() - start < ms) await work(done++);
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  const { user, system } = process.cpuUsage(cpu);
  return { done, ms: performance.now() - start, cpuMs: (user + system) / 1000 };
}

/** Throws unless a reply is the one that was expected. */
export function expectEqual(actual, expected) {
  if (actual !== expected) throw new Error(`Expected ${expected}, but got ${actual}.`);
}
