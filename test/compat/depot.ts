// The features of 0.2, beside the shop and in a tenant of their own. As with the shop, add to it,
// but change nothing that is here.
import { once } from 'node:events';
import { Injectable } from '@nestjs/common';
import { propagation } from '@opentelemetry/api';
import { McpGrantsModule } from 'nest-durable-mcp/grants';
import { Arg, McpContext, McpListener, systemPrincipal, Tool, Workflow } from 'nest-durable-mcp';
import { bootShop, ODD_TEXT, restore, timeout, world } from './shop.js';

export const tenant = 'depot';
export const keeper = { sub: 'keeper-1', roles: ['keeper'], tenant };
export const asKeeper = { principal: { id: 'keeper-1', roles: ['keeper'], tenant } };
export const asForeman = {
  principal: { id: 'foreman-1', name: 'The foreman', roles: ['foreman'], tenant },
};

/** A result that is too long for one reply. */
export const SHELVES = Array.from({ length: 60 }, (_, shelf) => ({ shelf, note: ODD_TEXT }));

/** The events that the listener has been given in this process. */
export const heard: { id: string; runId: string; output: unknown }[] = [];

const options = (name: string) => ({ name, description: name, roles: ['keeper'], tags: ['depot'] });
const results = { maxCharacters: 2000, keep: timeout };
const schedule = { every: '1s', principal: systemPrincipal('clock', { tenant }) };

@Injectable()
class DepotService {
  @Tool({ ...options('shelves'), readOnly: true, results })
  shelves() {
    return SHELVES;
  }

  @Workflow({ ...options('census'), results })
  census() {
    return SHELVES;
  }

  @Tool({ ...options('scrap'), approval: { roles: ['foreman'], timeout, preview: 'preview' } })
  scrap(@Arg('id') id: number) {
    return { scrapped: id };
  }

  preview(id: number) {
    return { title: `Scrap crate ${id}`, facts: { Note: ODD_TEXT } };
  }

  @Tool({ ...options('weigh'), deduplicate: true, subjects: ({ id }) => [`crate:${id}`] })
  weigh(@Arg('id') id: number) {
    world.done.push('weigh');
    return { kilos: id };
  }

  @Workflow({
    ...options('store'),
    timeout,
    key: ({ id }) => `crate ${id}`,
    subjects: ({ id }) => [`crate:${id}`],
  })
  async store(@Arg('id') id: number, @McpContext() wf) {
    const first = await wf.event('first');
    const second = await wf.event('second');
    const plan = await wf.step('plan', () => propagation.getActiveBaggage()?.getEntry('plan'));
    return { id, payloads: [first.payload, second.payload], plan: plan?.value };
  }

  @Workflow({ ...options('lift'), concurrency: { limit: 1 } })
  async lift(@McpContext() wf) {
    return (await wf.event('lifted')).payload;
  }

  @Workflow(options('sweep'))
  sweep() {
    return 'swept';
  }

  @Workflow({ ...options('patrol'), schedule })
  async patrol(@McpContext() wf) {
    await wf.event('back');
    return wf.scheduledAt.getTime();
  }

  @Workflow({ ...options('bank'), schedule, key: bankKey })
  bank() {
    return 'banked';
  }

  @McpListener('run.completed', { workflow: 'sweep' })
  async swept({ id, run }, { signal }) {
    heard.push({ id, runId: run.runId, output: run.output });
    if (!world.isBankUp) await once(signal, 'abort');
  }
}

function bankKey() {
  if (!world.isBankUp) throw new Error('The bank is down');
  return 'bank';
}

export const bootDepot = (database, model) =>
  bootShop(database, model, {
    isEncrypted: true,
    // The request of a grant comes with no roles.
    lookUp: (person) => restore(person.id === keeper.sub ? asKeeper.principal : person),
    imports: [McpGrantsModule.forRoot({ publicUrl: 'https://depot.example' })],
    providers: [DepotService],
  });
