import { Injectable, UseGuards } from '@nestjs/common';
import { Arg, McpAuthoringModule, Tool, Workflow } from '../../../src/index.js';
import { tokenOf } from '../../support/auth.js';

export const ann = { sub: 'ann', roles: ['builder', 'buyer'] };
export const bob = { sub: 'bob', roles: ['builder'] };
export const outsider = { ...ann, tenant: 'south' };
export const effects: any[] = [];

const refusesEveryone = { canActivate: () => false };

@Injectable()
export class StockService {
  @Tool({ description: 'Order stock', roles: ['buyer'], approval: { roles: ['manager'] } })
  order(@Arg('sku') sku: string) {
    effects.push(sku);
    return { ordered: sku };
  }

  @Tool({ description: 'Count stock', roles: '*', readOnly: true })
  level(@Arg('sku') sku: string, @Arg('pin', { optional: true, redact: true }) _pin?: string) {
    return { sku, level: 3 };
  }

  @Tool({ description: 'Guarded', roles: '*' })
  @UseGuards(refusesEveryone)
  guarded() {
    effects.push('guarded');
  }

  @Tool({ description: 'Wipe stock', roles: '*', confirm: true })
  wipe() {
    effects.push('wiped');
  }

  @Tool({ description: 'Offered to drafts', roles: '*', expose: false })
  offered() {
    return { ok: true };
  }

  @Tool({ description: 'Kept from drafts', roles: '*', expose: false })
  kept() {}

  @Workflow({ name: 'recount', description: 'Count again', roles: ['buyer'] })
  recount() {
    return { counted: true };
  }
}

function restore({ id, roles, tenant }) {
  const user = { sub: id, roles, tenant };
  return { user, headers: { authorization: `Bearer ${tokenOf(user)}` } };
}

export const shop = (options = {}, more = {}) => ({
  mcp: { auth: { tenant: (request) => request.user.tenant ?? 'north', restore } },
  imports: [
    McpAuthoringModule.forRoot({ roles: ['builder'], hiddenTools: ['stock_offered'], ...options }),
  ],
  providers: [StockService],
  ...more,
});

/** Scaffolds, publishes and deploys a draft of one tool, under that tool's name. */
export async function deploy(host, id, user = ann) {
  await host.call('draft_create', { id, fromTool: id }, user);
  await host.call('draft_publish', { id, revision: 1 }, user);
  const saved = await host.call('deployment_save', { id, artifact: id, version: 1 }, user);
  expect(saved.text).toContain('"saved":true');
}
