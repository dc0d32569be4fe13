import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { APP_GUARD } from '@nestjs/core';
import { AuditLog } from '../../src/audit/audit-log.js';
import { McpConsoleModule, WorkflowsService } from '../../src/index.js';
import { bootApp } from '../support/app.js';
import { clerk, globalGuards, manager, tokenOf } from '../support/auth.js';
import { OrdersService, StockService } from './shop-tools.js';

/** May approve refunds, and see nothing else. */
export const supervisor = { sub: 'supervisor-1', roles: ['supervisor'] };

export const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';
export const FORMULA = '=SUM(A1:A9)';

export const HOUR = 3_600_000;

/** Lets a `session` cookie stand for the bearer token. */
const cookieGuard = {
  canActivate(context) {
    const { headers } = context.switchToHttp().getRequest();
    const token = /(?:^|; )session=([^;]+)/.exec(headers.cookie ?? '')?.[1];
    if (token) headers.authorization ??= `Bearer ${token}`;
    return true;
  },
};

function restore({ id, roles }) {
  const user = { sub: id, roles };
  return { user, headers: { authorization: `Bearer ${tokenOf(user)}` } };
}

/** Boots a shop whose managers have the console. `options` are those of `bootApp`. */
export async function bootShop(options = {}) {
  const host = await bootApp({
    mcp: {
      name: 'shop',
      auth: { tenant: false, restore },
      approvals: { guards: [] },
      workflows: { files: [fileURLToPath(new URL('restock.yaml', import.meta.url))] },
    },
    guards: [{ provide: APP_GUARD, useValue: cookieGuard }, ...globalGuards],
    imports: [McpConsoleModule.forRoot({ roles: ['manager'] })],
    providers: [OrdersService, StockService],
    ...options,
  });
  return {
    ...host,
    consoleUrl: `${host.url}/console`,
    orders: host.app.get(OrdersService),
    workflows: host.app.get(WorkflowsService),
    /** Calls a tool as the clerk, and gives its run. */
    async start(tool, args) {
      const { data, text } = await host.call(tool, args);
      if (!data?.runId) throw new Error(`${tool} started no run: ${text}`);
      return data;
    },
  };
}

/** Gives a shop a day of work, and gives one run of each sort. */
export async function seed(shop) {
  await seedAudit(shop.app.get(AuditLog, { strict: false }));
  await shop.call('orders_search', { text: FORMULA });
  await shop.call('orders_search', { text: `missing ${MARKUP}` });
  return {
    graph: await shop.start('wf_restock', { skus: ['KETTLE', 'GRINDER', 'FILTER-100'] }),
    failed: await shop.start('wf_fulfil_order', { orderId: 1040 }),
    waiting: await shop.start('wf_return_order', { orderId: 1017 }),
    refund: await shop.start('orders_refund', {
      id: 1042,
      amountCents: 9600,
      reason: 'Four bags were torn',
      iban: 'XX00 TEST 0000 0000',
    }),
    markup: await shop.start('orders_refund', { id: 1043, amountCents: 1, reason: MARKUP }),
  };
}

/** 240 calls, more of them around midday. Every twelfth failed, and some were refused. */
async function seedAudit(log) {
  const now = Date.now();
  const rows = Array.from({ length: 240 }, (_, index) => {
    const hoursAgo = 12 + (Math.asin(index / 120 - 1) / (Math.PI / 2)) * 11.5;
    const outcome = index % 12 === 0 ? 'error' : index % 29 === 0 ? 'denied' : 'ok';
    const isSearch = index % 3 === 0;
    return {
      id: randomUUID(),
      at: new Date(Math.round(now - hoursAgo * HOUR)),
      principalId: index % 5 === 0 ? manager.sub : clerk.sub,
      tool: isSearch ? 'orders_search' : 'stock_level',
      arguments: isSearch ? { text: `order ${1000 + index}` } : { sku: 'KETTLE' },
      outcome,
      error: outcome === 'error' ? 'The search index did not answer' : undefined,
      durationMs: 3 + ((index * 7) % 40),
      client: 'test-client 1.0.0',
      ip: '127.0.0.1',
    };
  });
  await Promise.all(rows.map((row) => log.record(row)));
}

/** Boots and seeds a shop before a group of tests. The object is filled in by then, with `runs`. */
export function useShop() {
  const shop: any = {};
  beforeAll(async () => {
    Object.assign(shop, await bootShop());
    shop.runs = await seed(shop);
  });
  afterAll(() => shop.close?.());
  return shop;
}
