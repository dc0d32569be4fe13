import assert from 'node:assert/strict';
import { table } from '../narration.js';
import type { Shop } from '../shop.js';

/** Routes, service methods and workflows are all tools. */
export async function listTools(shop: Shop): Promise<void> {
  const clerk = await shop.connect('clerk');
  const { tools } = await clerk.client.listTools();
  table(tools.map(({ name, description = '' }) => [name, description.split(/\n|\. /)[0]!]));

  const names = tools.map((tool) => tool.name);
  for (const name of ['customers_find_one', 'returns_open', 'wf_fulfil_order', 'run_get']) {
    assert.ok(names.includes(name), `${name} is not listed.`);
  }
  assert.ok(!names.includes('orders_refund'), "A manager's tool is listed to a clerk.");
}
