import assert from 'node:assert/strict';
import { table } from '../narration.js';
import type { Shop } from '../shop.js';

/** Routes, service methods and workflows are all tools. */
export async function listTools(shop: Shop): Promise<void> {
  const clerk = await shop.connect('clerk');
  const { tools } = await clerk.client.listTools();
  table(tools.map(({ name, description = '' }) => [name, description.split(/\n|\. /)[0]!]));

  const names = tools.map((tool) => tool.name);
  for (const name of ['customers_find_one', 'orders_refund', 'wf_fulfil_order', 'run_get']) {
    assert.ok(names.includes(name), `${name} is not listed.`);
  }

  const warehouse = await shop.connect('warehouse');
  const theirs = (await warehouse.client.listTools()).tools.map((tool) => tool.name);
  assert.ok(!theirs.includes('orders_refund'), 'Refunds are listed to the warehouse.');
}
