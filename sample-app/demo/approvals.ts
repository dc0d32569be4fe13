import assert from 'node:assert/strict';
import type { Approval } from 'nest-durable-mcp';
import { until } from './narration.js';
import type { Shop } from './shop.js';

/** Polls the manager's list, and gives the approval that a run waits for. */
export function approvalOf(shop: Shop, runId: string): Promise<Approval> {
  return until('an approval to be asked for', async () => {
    const { items } = await shop.get<{ items: Approval[] }>('/mcp/approvals');
    return items.find((approval) => approval.runId === runId);
  });
}

/** Decides as the manager, from the back office. */
export async function decide(shop: Shop, { id }: Approval, approved: boolean, comment: string) {
  assert.equal(await shop.post(`/mcp/approvals/${id}`, { approved, comment }), 200);
}
