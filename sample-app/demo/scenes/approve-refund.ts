import assert from 'node:assert/strict';
import type { Approval, Run } from 'nest-durable-mcp';
import type { Agent } from '../agent.js';
import { approvalOf, decide } from '../approvals.js';
import { say, table } from '../narration.js';
import { describeRun, historyOf, runOnceIt, shippedOrder } from '../runs.js';
import type { Shop } from '../shop.js';

/** A small refund is paid at once, and a large one only when a person has approved it. */
export async function approveRefund(shop: Shop): Promise<void> {
  const clerk = await shop.connect('clerk');
  const id = await shippedOrder(clerk, 'BEANS-1KG', 10);

  const small = await askForRefund(clerk, { id, amountCents: 500, reason: 'Late delivery' });
  assert.equal(small.status, 'completed');

  const args = { id, amountCents: 9600, reason: 'Four bags were torn' };
  const { runId, status } = await askForRefund(clerk, args);
  assert.equal(status, 'waiting');
  const approval = await approvalOf(shop, runId);
  say(`The manager sees that ${approval.requester} asks for ${JSON.stringify(approval.arguments)}`);
  assert.deepEqual(approval.arguments, args);

  await beKeptOut(shop, approval, id);
  assert.equal((await refundsOf(shop, id)).length, 1, 'It was paid without approval.');

  await decide(shop, approval, true, 'I have seen the photos');
  const run = await runOnceIt('ends', clerk, runId);
  say(`The manager approves from the back office. run_get: ${describeRun(run)}`);
  assert.equal(run.status, 'completed');
  assert.equal(await shop.post(`/mcp/approvals/${approval.id}`, { approved: true }), 409);
  say('A second decision gets 409.');

  await beRejected(shop, clerk, id);
  const refunds = await refundsOf(shop, id);
  table(refunds.map((detail) => ['refunded', detail]));
  assert.deepEqual(refunds, ['500 cents: Late delivery', '9600 cents: Four bags were torn']);
}

async function askForRefund(clerk: Agent, args: Record<string, unknown>): Promise<Run> {
  const { runId } = await clerk.call<Run>('orders_refund', args);
  const run = await runOnceIt('stops', clerk, runId);
  say(`orders_refund ${JSON.stringify(args)}: ${describeRun(run)}`);
  return run;
}

async function beKeptOut(shop: Shop, approval: Approval, orderId: number): Promise<void> {
  const path = `/mcp/approvals/${approval.id}`;
  const yes = { approved: true };
  assert.equal(await shop.post(path, yes, 'clerk', 'back-office'), 403);
  assert.equal(await shop.post(path, yes, 'manager', 'agent'), 403);
  const refund = { amountCents: 9600, reason: 'Without approval' };
  assert.equal(await shop.post(`/orders/${orderId}/refund`, refund, 'manager', 'agent'), 403);
  say("The clerk gets 403. So does the manager's agent, here and on the REST route for refunds.");
}

async function beRejected(shop: Shop, clerk: Agent, id: number): Promise<void> {
  const { runId } = await askForRefund(clerk, { id, amountCents: 12_000, reason: 'Goodwill' });
  await decide(shop, await approvalOf(shop, runId), false, 'Too much');
  const { error } = await runOnceIt('ends', clerk, runId);
  say(`The manager rejects this one, and the run fails: ${error?.message}`);
  assert.equal(error?.code, 'rejected');
}

async function refundsOf(shop: Shop, orderId: number): Promise<string[]> {
  const history = await historyOf(shop, orderId);
  return history.filter(({ kind }) => kind === 'refunded').map(({ detail }) => detail);
}
