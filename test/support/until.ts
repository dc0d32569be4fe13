import { setTimeout as pause } from 'node:timers/promises';

/** Polls until `condition` gives something truthy, and gives that. */
export async function until(condition, timeout = 20_000) {
  const deadline = Date.now() + timeout;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Still false after ${timeout} ms: ${condition}`);
    await pause(15);
  }
}
