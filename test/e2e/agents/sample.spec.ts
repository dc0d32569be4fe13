import { randomBytes } from 'node:crypto';
import { ValidationPipe } from '@nestjs/common';
import { JwtService } from '@nestjs/jwt';
import { AuthModule } from '../../../sample-app/src/auth/auth.module.js';
import { restoreUser } from '../../../sample-app/src/auth/restore-user.js';
import { Customer } from '../../../sample-app/src/customers/customer.entity.js';
import { Seeder } from '../../../sample-app/src/database/seeder.js';
import { Order, OrderEvent } from '../../../sample-app/src/orders/order.entity.js';
import { OrdersModule } from '../../../sample-app/src/orders/orders.module.js';
import { Product, Reservation } from '../../../sample-app/src/products/product.entity.js';
import { SupportModule } from '../../../sample-app/src/support/support.module.js';
import { ApprovalsService, WorkflowsService } from '../../../src/index.js';
import { useApp } from '../../support/app.js';
import { useModelServer } from '../../support/model-server.js';
import { until } from '../../support/until.js';

// Without it, the shop writes a secret to the working directory.
process.env.JWT_SECRET = randomBytes(32).toString('hex');

function useShop(env) {
  const restore = (principal) => restoreUser(host.app.get(JwtService), principal);
  const host = useApp(() => ({
    guards: [],
    imports: [AuthModule, OrdersModule, SupportModule.register(env())],
    providers: [Seeder],
    entities: [Customer, Product, Reservation, Order, OrderEvent],
    mcp: { auth: { tenant: false, restore } },
    setup: (app) => app.useGlobalPipes(new ValidationPipe({ whitelist: true, transform: true })),
  }));
  const token = (role) => host.app.get(JwtService).sign({ sub: role, roles: [role], aud: 'agent' });
  const post = (path, body, role = 'clerk') =>
    fetch(host.origin + path, {
      method: 'POST',
      headers: { authorization: `Bearer ${token(role)}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
  const notices = () => host.logs.filter((line) => line.includes('support agent is off'));
  return { host, token, post, notices };
}

describe('the sample shop with no model', () => {
  const { host, token, post, notices } = useShop(() => ({}));

  it('has no agent, and says once how to turn it on', async () => {
    expect(notices()).toEqual([expect.stringMatching(/MODEL_URL.*MODEL_NAME/)]);
    expect(await host.list(token('clerk'))).not.toHaveProperty('agent_support');
    expect((await post('/support', { message: 'Hello' })).status).toBe(404);
  });

  it('needs both settings, and a URL', () => {
    expect(SupportModule.register({ MODEL_NAME: 'm' })).toEqual(SupportModule.register({}));
    expect(() => SupportModule.register({ MODEL_NAME: 'm', MODEL_URL: 'models:80' })).toThrow(
      'MODEL_URL must be an http or https URL',
    );
  });
});

describe("the sample shop's support agent", () => {
  const server = useModelServer();
  const { host, token, post, notices } = useShop(() => ({
    MODEL_URL: server.url,
    MODEL_NAME: 'scripted',
  }));
  const ask = async (body) => (await post('/support', body)).json() as any;

  it('is for clerks and managers alone', async () => {
    expect(notices()).toEqual([]);
    expect(await host.list(token('clerk'))).toHaveProperty('agent_support');
    expect(await host.list(token('warehouse'))).not.toHaveProperty('agent_support');
    expect((await post('/support', { message: 'Hello' }, 'warehouse')).status).toBe(403);
    expect((await post('/support/stream', { message: 'Hello' }, 'customer')).status).toBe(403);
    expect((await post('/support', { message: '' })).status).toBe(400);
    expect(server.requests).toEqual([]);
  });

  it("answers from the shop's tools, without what the shop hides", async () => {
    server.play({ calls: [{ name: 'orders_find_one', arguments: { id: 1 } }] }, 'It has shipped.');
    expect(await ask({ message: 'Where is order 1?' })).toMatchObject({
      status: 'completed',
      output: 'It has shipped.',
    });
    const { model, messages } = server.requests[1]!;
    expect(model).toBe('scripted');
    expect(JSON.parse(messages.at(-1)!.content)).toMatchObject({ id: 1, status: 'shipped' });
    expect(JSON.stringify(messages)).not.toContain('passwordHash');
  });

  it('keeps one thread across REST and MCP', async () => {
    server.play('Noted.', 'Order 2.');
    await ask({ message: 'This is about order 2.', threadId: 'desk' });
    const question = { message: 'Which order?', threadId: 'desk' };
    const { data } = await host.call('agent_support', question, token('clerk'));
    expect(data.output).toBe('Order 2.');
    expect(server.requests[1]!.messages.slice(1).map(({ content }) => content)).toEqual([
      'This is about order 2.',
      'Noted.',
      'Which order?',
    ]);
  });

  it('streams', async () => {
    server.play('Good morning');
    const response = await post('/support/stream', { message: 'Hello' });
    expect(response.status).toBe(200);
    const events = [...(await response.text()).matchAll(/^event: (\w+)$/gm)].map(
      ([, type]) => type,
    );
    expect(events.filter((type) => type !== 'step')).toEqual(['start', 'token', 'token', 'end']);
  });

  it('waits for a manager before a large refund', async () => {
    const refund = { id: 1, amountCents: 9000, reason: 'Stale' };
    const refunded = async () =>
      (await host.dataSource.manager.findOneBy(Order, { id: 1 })).refundedCents;
    server.play({ calls: [{ name: 'orders_refund', arguments: refund }] }, 'Refunded.');
    const { runId, status, waitingFor } = await ask({ message: 'Refund 9000 of order 1.' });
    expect([status, await refunded()]).toEqual(['waiting', 0]);

    const { approvalId } = waitingFor.find(({ kind }) => kind === 'approval');
    const principal = { id: 'manager', roles: ['manager'] };
    await host.app.get(ApprovalsService).decide(approvalId, { approved: true, principal });
    const output = await until(
      async () => (await host.app.get(WorkflowsService).get(runId)).output,
    );
    expect([output, await refunded(), server.requests.length]).toEqual(['Refunded.', 9000, 2]);
  });

  it('answers 502 when the provider refuses', async () => {
    server.play({ status: 401 });
    const response = await post('/support', { message: 'Hello' });
    expect(response.status).toBe(502);
    expect(await response.json()).toMatchObject({ code: 'model_error', runId: expect.any(String) });
  });
});
