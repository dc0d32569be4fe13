import { BadRequestException, Injectable, UseGuards } from '@nestjs/common';
import { IsInt, IsOptional, IsString } from 'class-validator';
import {
  ApprovalsService,
  McpContext,
  Sensitive,
  Tool,
  ToolRegistry,
  Workflow,
} from '../../../src/index.js';
import { tokenOf } from '../../support/auth.js';
import { until } from '../../support/until.js';
import { bootScripts, forClerks } from '../workflows/scripts.js';

export const byManagers = { roles: ['manager'] };
export const boss = { id: 'manager-1', roles: ['manager'], scopes: [], tenant: 'north' };

/** The state of the world, the same for every replica. Each test starts with a new one. */
export const shop: any = {};
beforeEach(
  () => void Object.assign(shop, { paid: [], open: true, declines: false, staff: {}, rate: 1 }),
);

export const tenant = (request) => request.user?.tenant ?? 'north';

/** `shop.staff` holds a user's new roles, or `null` for one who has left. */
export function restore({ id, roles, tenant }) {
  if (shop.staff[id] === null) return null;
  const user = { sub: id, roles: shop.staff[id] ?? roles, tenant };
  return { user, headers: { authorization: `Bearer ${tokenOf(user)}` } };
}

export function pay(payment) {
  if (shop.declines) throw new BadRequestException('Card declined');
  shop.paid.push({ ...payment });
  return { receipt: shop.paid.length };
}

class RefundDto {
  @IsInt() cents!: number;
  @Sensitive() @IsOptional() @IsString() account?: string;
  @IsOptional() @IsString() password?: string;
}

@Injectable()
export class RefundsService {
  @Tool({ ...forClerks, name: 'refund', approval: byManagers })
  @UseGuards({ canActivate: () => shop.open })
  refund(dto: RefundDto) {
    return pay(dto);
  }

  @Workflow({ ...forClerks, name: 'payout', approval: byManagers })
  payout(dto: RefundDto, @McpContext() wf) {
    return wf.step('pay', () => pay(dto));
  }
}

let lastName = 0;

/** Registers a tool for clerks on each of some replicas, and gives its name. */
export function addTool(hosts, options) {
  const definition = { ...forClerks, name: `tool_${++lastName}`, handler: pay, ...options };
  definition.input ??= {
    type: 'object',
    properties: { cents: { type: 'integer' }, note: { type: 'string' } },
  };
  for (const { app } of [hosts].flat()) app.get(ToolRegistry).register(definition);
  return definition.name;
}

/** Boots an app with tenants, the gated `refund` and `wf_payout`, and ways to decide. */
export async function bootShop({ mcp = {}, providers = [], ...options }: any = {}) {
  const host = await bootScripts({
    ...options,
    providers: [RefundsService, ...providers],
    mcp: { ...mcp, auth: { tenant, restore, ...mcp.auth } },
  });
  const approvals = host.app.get(ApprovalsService);
  const events: any[] = [];
  approvals.events.subscribe((event) => events.push(event));

  const approvalOf = async (runId) =>
    (await approvals.pending(boss)).find((approval) => approval.runId === runId);
  const decide = (id, approved, more = {}) =>
    approvals.decide(id, { approved, principal: boss, ...more });

  /** Calls a tool that must then wait for approval. */
  async function ask(name = 'refund', args: any = { cents: 500 }, user?) {
    const { data, text } = await host.call(name, args, user);
    if (data?.status !== 'waiting') throw new Error(`It does not wait: ${text}`);
    return { ...data, approvalId: data.waitingFor[0].approvalId };
  }

  /** Decides the approval that a run or its child waits for, and gives the run once it has ended. */
  async function settle(runId, approved = true, more = {}) {
    const { waitingFor } = await host.parked(runId);
    const { id } = await until(() => approvalOf(waitingFor[0].runId ?? runId), 8000);
    await decide(id, approved, more);
    return host.ended(runId);
  }

  const eventsOf = (id) =>
    events.filter(({ approval }) => approval.id === id).map(({ type }) => type);
  const outcomes = async (tool) =>
    (await host.audit({ tool })).map(({ outcome }) => outcome).sort();
  return { ...host, approvals, events, eventsOf, approvalOf, decide, ask, settle, outcomes };
}

/** `bootShop` around a group of tests, as replicas on one database. They are filled in by then. */
export function useShops(count, options = {}) {
  const hosts: any[] = Array.from({ length: count }, () => ({}));
  beforeAll(async () => {
    for (const host of hosts)
      Object.assign(host, await bootShop({ ...options, database: hosts[0].database }));
  });
  afterAll(async () => {
    for (const host of [...hosts].reverse()) await host.close?.();
  });
  return hosts;
}
