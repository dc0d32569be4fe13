import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { JwtService } from '@nestjs/jwt';
import { AuthModule } from '../../../sample-app/src/auth/auth.module.js';
import { restoreUser } from '../../../sample-app/src/auth/restore-user.js';
import { Customer } from '../../../sample-app/src/customers/customer.entity.js';
import { Product, Reservation } from '../../../sample-app/src/products/product.entity.js';
import { ProductsModule } from '../../../sample-app/src/products/products.module.js';
import { ApprovalsService, WorkflowsService } from '../../../src/index.js';
import { useApp } from '../../support/app.js';
import { until } from '../../support/until.js';

// Without it, the shop writes a secret to the working directory.
process.env.JWT_SECRET = randomBytes(32).toString('hex');

describe("the sample shop's wf_reorder", () => {
  const files = [fileURLToPath(new URL('../../../sample-app/workflows', import.meta.url))];
  const restore = (principal) => restoreUser(host.app.get(JwtService), principal);
  const host = useApp({
    guards: [],
    imports: [AuthModule, ProductsModule],
    entities: [Customer, Product, Reservation],
    mcp: { auth: { tenant: false, restore }, workflows: { files } },
  });
  const manager = { id: 'manager-1', roles: ['manager'] };
  const tokens = {};
  const tokenOf = (role) =>
    (tokens[role] ??= host.app.get(JwtService).sign({ sub: role, roles: [role], aud: 'agent' }));
  const call = async (name, args) => (await host.call(name, args, tokenOf('warehouse'))).data;
  const ended = (runId) => host.app.get(WorkflowsService).wait(runId, { timeout: '8s' });
  const available = async (sku) => (await call('products_stock', { sku })).available;

  async function reorder(sku, target) {
    await host.dataSource.manager.insert(Product, { sku, name: 'Mug', priceCents: 9, received: 4 });
    return (await call('wf_reorder', { sku, target })).runId;
  }

  async function decide(approved) {
    const approvals = host.app.get(ApprovalsService);
    const approval = await until(async () => (await approvals.pending(manager))[0]);
    await approvals.decide(approval.id, { approved, principal: manager });
    return approval;
  }

  it('is listed for the warehouse alone, without its bound tool', async () => {
    const tools = await host.list(tokenOf('warehouse'));
    expect(tools).toHaveProperty('wf_reorder');
    expect(tools).not.toHaveProperty('products_details');
    expect(await host.list(tokenOf('clerk'))).not.toHaveProperty('wf_reorder');
  });

  it('does nothing when there is enough', async () => {
    expect((await ended(await reorder('AMPLE', 4))).output).toEqual({ sku: 'AMPLE', received: 0 });
  });

  it('books what arrives, once a manager has approved', async () => {
    const runId = await reorder('SHORT', 10);
    expect((await decide(true)).message).toBe('Order 6 of Mug?');
    await until(async () => (await call('run_get', { runId })).waitingFor?.[0].name === 'delivery');
    await call('run_respond', { runId, name: 'delivery', value: { quantity: 5 } });
    expect((await ended(runId)).output).toEqual({ sku: 'SHORT', received: 5 });
    expect(await available('SHORT')).toBe(9);
  });

  it('books nothing when the manager rejects it', async () => {
    const runId = await reorder('REFUSED', 10);
    await decide(false);
    expect((await ended(runId)).error).toMatchObject({ code: 'rejected', step: 'sign_off' });
    expect(await available('REFUSED')).toBe(4);
  });
});
