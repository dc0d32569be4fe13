import assert from 'node:assert/strict';
import { table } from '../narration.js';
import type { Shop } from '../shop.js';

interface Row {
  at: string;
  principalId?: string | null;
  tool?: string | null;
  outcome: string;
  arguments?: unknown;
}

/** Every attempt is there, refusals and those from before the crash included. */
export async function showAuditTrail(shop: Shop): Promise<void> {
  const rows: Row[] = [];
  for (let query = ''; ;) {
    const page = await shop.get<{ items: Row[]; nextCursor?: string }>(`/audit${query}`);
    rows.unshift(...page.items.toReversed());
    if (!page.nextCursor) break;
    query = `?cursor=${encodeURIComponent(page.nextCursor)}`;
  }
  table(summarise(rows));

  const has = (tool: string, outcome: string) =>
    rows.some((row) => row.tool === tool && row.outcome === outcome);
  assert.ok(has('customers_find_one', 'ok'), 'The call is not recorded.');
  assert.ok(has('returns_open', 'ok'), "The workflow's call is not recorded.");
  assert.ok(has('approval_decide', 'ok'), 'The decision is not recorded.');
  assert.ok(has('products_restock', 'denied'), 'The refusal is not recorded.');
  assert.ok(
    rows.some((row) => row.outcome === 'unauthenticated'),
    'The 401 is not recorded.',
  );
  assert.ok(
    rows.some((row) => row.tool === 'wf_fulfil_order'),
    'The workflow is not recorded.',
  );
}

function shortId(key: string, value: unknown): unknown {
  return key === 'approvalId' ? `…${String(value).slice(-6)}` : value;
}

/** Polling makes runs of equal rows, which are printed once with a count. */
function summarise(rows: Row[]): string[][] {
  const lines: { at: string; cells: string[]; count: number }[] = [];
  for (const row of rows) {
    const args = row.arguments ? JSON.stringify(row.arguments, shortId) : '';
    const cells = [row.principalId ?? '-', row.tool ?? '-', row.outcome, args];
    const last = lines.at(-1);
    if (last?.cells.join() === cells.join()) last.count++;
    else lines.push({ at: new Date(row.at).toISOString().slice(11, 19), cells, count: 1 });
  }
  return lines.map(({ at, cells, count }) => [at, ...cells, count > 1 ? `${count} times` : '']);
}
