import { setTimeout as pause } from 'node:timers/promises';

/** Prints one line of a scene. */
export function say(line: string): void {
  console.log(`   ${line}`.trimEnd());
}

/** Prints rows in aligned columns. */
export function table(rows: string[][]): void {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  for (const row of rows)
    say(`  ${row.map((cell, column) => cell.padEnd(width(column))).join('  ')}`);
}

/** Polls until `look` gives something, and gives that. */
export async function until<T>(
  what: string,
  look: () => Promise<T | false | undefined>,
): Promise<T> {
  const deadline = Date.now() + 60_000;
  while (Date.now() < deadline) {
    const found = await look();
    if (found) return found;
    await pause(250);
  }
  throw new Error(`Waited a minute for ${what}.`);
}
