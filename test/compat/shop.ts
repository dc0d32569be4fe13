// The app that writes every fixture and opens it again. Add to it, but change nothing that is here:
// it stands for a user's code, which stays as it is while the package is upgraded.
import { once } from 'node:events';
import { Injectable } from '@nestjs/common';
import { Agent, McpAgentsModule } from 'nest-durable-mcp/agents';
import {
  Arg,
  McpAuthoringModule,
  McpContext,
  Tool,
  Workflow,
  type WorkflowContext,
} from 'nest-durable-mcp';
import { bootApp } from '../support/app.js';
import { tokenOf } from '../support/auth.js';

export const clerk = { sub: 'clerk-1', roles: ['clerk'], tenant: 'acme' };
export const asClerk = { principal: { id: 'clerk-1', roles: ['clerk'], tenant: 'acme' } };
export const asManager = { principal: { id: 'manager-1', roles: ['manager'], tenant: 'acme' } };

/** Text and values that storage has to escape or tag. */
export const ODD_TEXT = 'naïve 📦 \0 \uffff \' " \\';
export const LABEL = { at: new Date(86_400_000), cents: 2n ** 70n, text: ODD_TEXT, none: null };

/** What the app has done and seen in this process, and whether its bank answers. */
export const world = {
  done: [] as string[],
  keys: {} as Record<string, string>,
  replayed: undefined as unknown,
  isBankUp: true,
};

// No fixture may expire, however late it is opened.
export const timeout = '36500d';

/** What the fixtures are encrypted with, from 0.2.0 on. */
const ENCRYPTION_KEY = '0123456789abcdef'.repeat(4);

function act<T>(what: string, result?: T) {
  world.done.push(what);
  return result as T;
}

@Injectable()
class ShopService {
  @Tool({ name: 'stock', description: 'Counts', roles: ['clerk'], readOnly: true })
  stock(@Arg('sku') sku: string, @Arg('token', { optional: true }) _token?: string) {
    return act(`stock ${sku}`, { sku, level: 7 });
  }

  @Tool({ name: 'place', description: 'Orders', roles: ['clerk'], deduplicate: true })
  place(@Arg('note') note: string) {
    return act('place', { placed: note });
  }

  @Tool({
    name: 'refund',
    description: 'Refunds',
    roles: ['clerk'],
    approval: { roles: ['manager'], timeout },
  })
  refund(@Arg('id') id: number) {
    return act(`refund ${id}`, { refunded: id });
  }

  @Workflow({ name: 'ship', description: 'Waits for two events', roles: ['clerk'] })
  async ship(@Arg('id') id: number, @McpContext() wf: WorkflowContext) {
    const label = await wf.step('label', () => act('label', LABEL), {
      undo: ({ cents }) => act(`void ${cents}`),
    });
    const booked = await wf.transaction('book', async () => act('book', id));
    const parcel = await wf.event('parcel', { timeout });
    const paid = await wf.event('paid');
    world.replayed = label;
    return { booked, parcel: parcel.payload, paid: paid.payload };
  }

  @Workflow({ name: 'bundle', description: 'Waits for a child', roles: ['clerk'] })
  async bundle(@McpContext() wf: WorkflowContext) {
    return { child: await wf.child('child', 'ask', {}) };
  }

  @Workflow({ name: 'ask', description: 'Waits for its caller', roles: ['clerk'] })
  async ask(@McpContext() wf: WorkflowContext) {
    const stock = await wf.call('stock', 'stock', { sku: 'pen' });
    const schema = { type: 'object', properties: { size: { type: 'integer' } } };
    return { stock, answer: await wf.input('size', { message: 'Which size?', schema, timeout }) };
  }

  @Workflow({ name: 'sign', description: 'Waits for two approvals', roles: ['clerk'] })
  async sign(@McpContext() wf: WorkflowContext) {
    const options = { roles: ['manager'], message: 'Sign?', timeout };
    return {
      first: await wf.approval('first', options),
      second: await wf.approval('second', options),
    };
  }

  @Workflow({ name: 'nap', description: 'Sleeps', roles: ['clerk'] })
  async nap(@McpContext() wf: WorkflowContext) {
    await wf.step('yawn', () => act('yawn'));
    await wf.sleep('nap', '3s');
    return 'rested';
  }

  @Workflow({ name: 'charge', description: 'Fails while the bank is down', roles: ['clerk'] })
  async charge(@McpContext() wf: WorkflowContext) {
    await wf.step('quote', () => act('quote'));
    await wf.step('hold', () => act('hold'), { undo: () => act('release') });
    return wf.step('charge', ({ idempotencyKey }) => {
      world.keys.charge = idempotencyKey;
      if (!world.isBankUp) throw new Error('The bank is down');
      return act('charge', 'charged');
    });
  }

  @Workflow({ name: 'wire', description: 'Hangs while the bank is down', roles: ['clerk'] })
  async wire(@McpContext() wf: WorkflowContext) {
    await wf.step('check', () => act('check'));
    return wf.step('wire', async ({ idempotencyKey, signal }) => {
      world.keys.wire = idempotencyKey;
      if (!world.isBankUp) await once(signal, 'abort');
      return 'wired';
    });
  }
}

@Agent({ expose: true, roles: '*', description: 'Helps', memory: true, tools: ['stock', 'refund'] })
export class DeskAgent {}

export function restore({ id, roles, tenant }) {
  const user = { sub: id, roles, tenant };
  return { user, headers: { authorization: `Bearer ${tokenOf(user)}` } };
}

export const bootShop = (
  database,
  model,
  { worker = true, isEncrypted = false, lookUp = restore, imports = [], providers = [] }: any = {},
) =>
  bootApp({
    database,
    mcp: {
      auth: { tenant: (request) => request.user.tenant, restore: lookUp },
      ...(isEncrypted && { storage: { encryptionKeys: [ENCRYPTION_KEY] } }),
      audit: { retention: false },
      workflows: {
        worker,
        retention: false,
        lease: '3s',
        shutdownTimeout: 100,
        files: ['test/compat/restock.yaml'],
      },
    },
    imports: [
      McpAuthoringModule.forRoot({ roles: ['clerk'] }),
      McpAgentsModule.forRoot({ model }),
      ...imports,
    ],
    providers: [ShopService, DeskAgent, ...providers],
  });
