import assert from 'node:assert/strict';
import { say } from '../narration.js';
import type { Shop } from '../shop.js';

/** The app's own guards hold for agents. */
export async function beRefused(shop: Shop): Promise<void> {
  const clerk = await shop.connect('clerk');
  const stock = () => clerk.call('products_stock', { sku: 'KETTLE' });
  const before = await stock();
  const reason = await clerk.refusal('products_restock', { sku: 'KETTLE', quantity: 100 });
  say(`products_restock is stopped by the app's own roles guard: ${reason}`);
  assert.deepEqual(await stock(), before, 'The refused tool ran.');

  const missing = await clerk.refusal('orders_find_one', { id: 99_999_999_999 });
  assert.match(missing, /There is no order/);
  say(`orders_find_one passes on the route's 404: ${missing}`);

  await assert.rejects(shop.connect(), { code: 401 });
  say('A client with no token gets 401.');
}
