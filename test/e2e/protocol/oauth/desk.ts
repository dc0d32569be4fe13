import { Injectable } from '@nestjs/common';
import { McpContext, Prompt, Resource, Tool, Workflow } from '../../../../src/index.js';

@Injectable()
export class Desk {
  @Tool({ name: 'whoami', description: 'The caller', roles: '*', readOnly: true })
  whoami(@McpContext() ctx: any) {
    return ctx.principal;
  }

  @Tool({ name: 'orders', description: 'List orders', scopes: ['orders:read'], readOnly: true })
  orders() {
    return 'two orders';
  }

  @Tool({ name: 'refund', description: 'Refund an order', scopes: ['orders:write'] })
  refund() {
    return 'refunded';
  }

  @Tool({
    name: 'close',
    description: 'Close the shop',
    roles: ['owner'],
    scopes: ['orders:write'],
  })
  close() {
    return 'closed';
  }

  @Resource({ uri: 'shop://ledger', name: 'ledger', description: 'The ledger', scopes: ['ledger'] })
  ledger() {
    return 'balanced';
  }

  @Prompt({ name: 'apology', description: 'An apology', scopes: ['letters'] })
  apology() {
    return 'Say sorry.';
  }
}

@Injectable()
export class BackOffice {
  @Tool({ name: 'pay', description: 'Pay out', roles: '*', approval: { roles: ['manager'] } })
  pay() {
    return 'paid';
  }

  @Workflow({ name: 'later', description: 'Waits, then tells who is calling', roles: '*' })
  async later(@McpContext() wf: any) {
    await wf.event('go');
    return wf.call('who', 'whoami', {});
  }
}

export const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
