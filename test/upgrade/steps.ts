import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * All that CHANGELOG.md tells the previous release's sample app to change. `entry` is the bold text
 * that begins the changelog's entry. The other entries ask nothing of that app.
 */
export const STEPS = [
  {
    entry: 'A filter whose `tenant` or `principalId` is `undefined` throws',
    file: 'src/audit/audit.controller.ts',
    from: 'find({ principalId, tool,',
    to: 'find({ ...(principalId && { principalId }), tool,',
  },
  {
    entry: 'The audit log is kept',
    file: 'src/app.module.ts',
    from: "name: 'shop',",
    to: "name: 'shop', audit: { retention: '90d' },",
  },
];

/** The bold text that begins each of the changelog's entries. */
export function changelogEntries() {
  const text = readFileSync('CHANGELOG.md', 'utf8').replaceAll(/\s+/g, ' ');
  return [...text.matchAll(/- \*\*(.+?)\*\*/g)].map((match) => match[1]);
}

/** Edits a copy of the sample app's sources. */
export function applySteps(app: string) {
  for (const { file, from, to } of STEPS) {
    const parts = readFileSync(join(app, file), 'utf8').split(from);
    if (parts.length !== 2) throw new Error(`${file} must have "${from}" exactly once.`);
    writeFileSync(join(app, file), parts.join(to));
  }
}
