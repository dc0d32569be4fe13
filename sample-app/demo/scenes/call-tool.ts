import assert from 'node:assert/strict';
import { say } from '../narration.js';
import type { Shop } from '../shop.js';

/** A tool answers as its route does. */
export async function callTool(shop: Shop): Promise<void> {
  const clerk = await shop.connect('clerk');
  const customer = await clerk.call<object>('customers_find_one', { id: 1 });
  say(`customers_find_one {"id":1} gives ${JSON.stringify(customer)}`);

  assert.deepEqual(customer, await shop.get('/customers/1'));
  assert.ok(!('passwordHash' in customer), 'The password hash was sent.');
  say("That is what GET /customers/1 gives, without the entity's @Exclude'd password hash.");
}
