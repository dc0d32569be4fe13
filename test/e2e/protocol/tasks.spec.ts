import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { Injectable } from '@nestjs/common';
import { IsString, ValidateBy } from 'class-validator';
import { z } from 'zod';
import {
  ApprovalsService,
  GuardrailError,
  Resource,
  ResourcesService,
  Tool,
  ToolRegistry,
  Workflow,
} from '../../../src/index.js';
import { PLATFORMS, withApp } from '../../support/app.js';
import { clerk } from '../../support/auth.js';
import { createDatabase } from '../../support/database.js';
import { until } from '../../support/until.js';
import { restore, tenant } from '../controls/shop.js';
import {
  bootScripts,
  crash,
  decline,
  forClerks,
  gate,
  script,
  useScripts,
} from '../workflows/scripts.js';

class CouponDto {
  @IsString()
  @ValidateBy({ name: 'live', validator: { validate: (code) => code !== 'old' } })
  code!: string;
}

@Injectable()
class Extras {
  @Resource({ ...forClerks, name: 'stock', uri: 'shop://stock' })
  stock() {
    return 'plenty';
  }

  @Resource({ ...forClerks, name: 'news', uri: 'shop://news' })
  news() {
    return 'none';
  }

  @Tool({ ...forClerks, name: 'broken' })
  broken() {
    return crash();
  }

  @Workflow({ ...forClerks, name: 'long', task: 'required' })
  long() {
    return 'done';
  }
}

const policy = { denied: '' };
const secrets = {
  check(value) {
    if (value === 'forbidden') throw new GuardrailError('Not for you.');
    return value === 'swordfish' ? '***' : undefined;
  },
};
const options = {
  era: '2026',
  providers: [Extras],
  mcp: {
    auth: { tenant, restore },
    approvals: { guards: [] },
    authorize: (_principal, tool) => tool.name !== policy.denied,
    guardrails: { output: [secrets] },
    rateLimit: false,
  },
};
const accept = (content) => ({ action: 'accept', content });

async function tasksOf(host, user: any = clerk, capabilities: any = { elicitation: {} }) {
  const extension = new TasksClientExtension();
  await host.connect(user, {}, { capabilities, extensions: [extension] });
  const when = (id, test) =>
    until(async () => {
      const task: any = await extension.get(id);
      return test(task) && task;
    }, 8000);
  return Object.assign(extension as any, {
    when,
    start: async (body) =>
      ((await extension.callTool({ name: 'wf_script', arguments: script(body) })) as any).task
        .taskId,
    ended: (id) => extension.waitFor(id, { pollIntervalMs: 15 }),
    asked: async (id, count = 1) =>
      Object.entries<any>(
        (await when(id, (task) => Object.keys(task.inputRequests ?? {}).length === count))
          .inputRequests,
      ),
  });
}

describe('tasks', () => {
  const host = useScripts(options);
  let tasks;
  beforeAll(async () => void (tasks = await tasksOf(host)));
  afterEach(() => void (policy.denied = ''));
  const outputOf = async (id) => (await tasks.ended(id)).result.structuredContent.output;

  it('answers at once, and completes with the run', async () => {
    const { opened, open } = gate();
    const id = await tasks.start((wf) => wf.step('slow', () => opened));
    const working = await tasks.when(id, (task) => task.statusMessage);
    expect(working).toMatchObject({ status: 'working', statusMessage: "Running 'slow'." });
    expect(working.ttlMs).toBeGreaterThanOrEqual(30 * 86_400_000);
    open(7);
    const { status, result, createdAt } = await tasks.ended(id);
    expect([status, createdAt]).toEqual(['completed', working.createdAt]);
    expect(result.structuredContent).toMatchObject({ runId: id, status: 'completed', output: 7 });
    expect(result.isError).toBeUndefined();
  });

  it('completes a business failure as an error result', async () => {
    const task = await tasks.ended(await tasks.start((wf) => wf.step('pay', decline)));
    expect(task).toMatchObject({ status: 'completed', result: { isError: true } });
    expect(task.result.structuredContent.error.message).toBe('Card declined');
  });

  it.each([
    ['the method', crash],
    ['a step', (wf) => wf.step('pay', crash)],
    ['a tool', (wf) => wf.call('pay', 'broken', {})],
    ['a child', (wf) => wf.child('pay', 'script', script(crash))],
  ])('fails, and hides why, after an internal error in %s', async (_where, body) => {
    const task = await tasks.ended(await tasks.start(body));
    expect(task).toMatchObject({ status: 'failed', error: { code: -32603 } });
    expect(task.result).toBeUndefined();
    expect(JSON.stringify(task)).not.toContain('db password');
  });

  it('cancels and undoes a run, and leaves one that has ended', async () => {
    const undone: string[] = [];
    const id = await tasks.start(async (wf) => {
      await wf.step('book', () => 'seat', { undo: (seat) => void undone.push(seat) });
      await wf.event('go');
    });
    await host.parked(id);
    await tasks.cancel(id);
    expect((await tasks.ended(id)).status).toBe('cancelled');
    expect(undone).toEqual(['seat']);
    const done = await tasks.start(() => 1);
    await tasks.ended(done);
    await tasks.cancel(done);
    expect((await tasks.get(done)).status).toBe('completed');
  });

  it('asks for inputs as forms, which can be answered one at a time', async () => {
    const schema = z.object({ size: z.enum(['s', 'm']), to: z.object({ city: z.string() }) });
    const id = await tasks.start((wf) =>
      Promise.all([
        wf.input('parcel', { message: 'Parcel?', schema }),
        wf.input('count', { message: 'Count?', schema: z.number().max(9) }),
        wf.input('note', { message: 'Note?' }),
      ]),
    );
    const asked = await tasks.asked(id, 3);
    const [parcel, count, note] = ['Parcel?', 'Count?', 'Note?'].map((message) =>
      asked.find(([, { params }]) => params.message === message),
    );
    expect(parcel[1].params.requestedSchema.properties).toEqual({
      size: { type: 'string', enum: ['s', 'm'] },
      to: { type: 'string', description: expect.stringContaining('"city"') },
    });
    expect(count[1].params.requestedSchema.properties).toEqual({
      value: { type: 'number', maximum: 9 },
    });
    await tasks.update(id, { [parcel[0]]: accept({ size: 'm', to: '{"city":"Oslo"}' }) });
    expect((await tasks.asked(id, 2)).map(([key]) => key).sort()).toEqual(
      [count[0], note[0]].sort(),
    );
    await expect(tasks.update(id, { [count[0]]: accept({ value: 10 }) })).rejects.toMatchObject({
      code: -32602,
    });
    await tasks.update(id, {
      [count[0]]: accept({ value: 3 }),
      [note[0]]: accept({ value: '12' }),
      [parcel[0]]: accept({ size: 's', to: '{"city":"Rome"}' }),
    });
    expect(await outputOf(id)).toEqual([{ size: 'm', to: { city: 'Oslo' } }, 3, '12']);
  });

  it('asks again under a new key when the workflow refuses an answer', async () => {
    const id = await tasks.start((wf) => wf.input('coupon', { message: '?', schema: CouponDto }));
    const [[first]] = await tasks.asked(id);
    await tasks.update(id, { [first]: accept({ code: 'old' }) });
    const again = await tasks.when(id, ({ inputRequests: open }) => open && !open[first]);
    await tasks.update(id, { [Object.keys(again.inputRequests)[0]]: accept({ code: 'new' }) });
    expect(await outputOf(id)).toEqual({ code: 'new' });
  });

  it("asks a child's question", async () => {
    const inner = script((wf) => wf.input('name', { message: 'Name?' }));
    const id = await tasks.start((wf) => wf.child('inner', 'script', inner));
    const [[key]] = await tasks.asked(id);
    await tasks.update(id, { [key]: accept({ value: 'Oslo' }) });
    expect(await outputOf(id)).toBe('Oslo');
  });

  it('keeps a dismissed form open, and cancels the run when it is declined', async () => {
    const id = await tasks.start((wf) => wf.input('name', { message: 'Name?' }));
    const [[key]] = await tasks.asked(id);
    await tasks.update(id, { [key]: { action: 'cancel' } });
    await expect(tasks.update(id, { [key]: { roots: [] } })).rejects.toThrow('needs an action');
    expect(Object.keys((await tasks.get(id)).inputRequests)).toEqual([key]);
    await tasks.update(id, { [key]: { action: 'decline' } });
    expect((await tasks.ended(id)).status).toBe('cancelled');
  });

  it('sends a client that takes no forms to the run tools', async () => {
    const formless = await tasksOf(host, clerk, {});
    const id = await formless.start((wf) => wf.input('name', { message: 'Name?' }));
    await host.parked(id);
    const task = await formless.get(id);
    expect(task).toMatchObject({
      status: 'working',
      statusMessage: expect.stringContaining('run_respond'),
    });
    expect(task.inputRequests).toBeUndefined();
  });

  it('never offers an approval, and no update settles one', async () => {
    const id = await tasks.start(async (wf) => {
      await wf.approval('sign-off', { roles: ['manager'], message: 'Sure?' });
      return 'paid';
    });
    const [{ approvalId }] = (await host.parked(id)).waitingFor;
    const keys = ['sign-off', approvalId, `${id}.1`, `${id}.2`];
    await tasks.update(
      id,
      Object.fromEntries(keys.map((key) => [key, accept({ approved: true })])),
    );
    const task = await tasks.get(id);
    expect(task.status).toBe('working');
    expect(task.statusMessage).toContain('another person');
    const principal = { id: 'boss', roles: ['manager'], tenant: 'north' };
    await host.app.get(ApprovalsService).decide(approvalId, { approved: true, principal });
    expect(await outputOf(id)).toBe('paid');
  });

  it.each([
    ['principal', { ...clerk, sub: 'clerk-2' }],
    ['tenant', { ...clerk, tenant: 'south' }],
  ])('does not exist for another %s', async (_what, user) => {
    const id = await tasks.start((wf) => wf.input('name', { message: 'Name?' }));
    const [[key]] = await tasks.asked(id);
    const other = await tasksOf(host, user);
    const { code, message } = await other.get('no-such-task').catch((error) => error);
    expect(code).toBe(-32602);
    for (const method of ['get', 'update', 'cancel']) {
      const responses = method === 'update' ? { [key]: accept({ value: 'x' }) } : undefined;
      await expect(other[method](id, responses)).rejects.toMatchObject({ code, message });
    }
    expect((await tasks.get(id)).status).toBe('input_required');
  });

  it('takes the checks of the run tools, and leaves their audit rows', async () => {
    const id = await tasks.start((wf) => wf.input('name', { message: 'Name?' }));
    const [[key]] = await tasks.asked(id);
    const attempts = {
      run_get: () => tasks.get(id),
      run_respond: () => tasks.update(id, { [key]: accept({ value: 'x' }) }),
      run_cancel: () => tasks.cancel(id),
    };
    for (const [tool, attempt] of Object.entries(attempts)) {
      policy.denied = tool;
      await expect(attempt()).rejects.toMatchObject({ code: -32600 });
      expect(await host.audit({ tool, outcome: 'denied' })).toHaveLength(1);
    }
    expect((await tasks.get(id)).status).toBe('input_required');
  });

  it('passes its result through the output guardrails', async () => {
    expect(await outputOf(await tasks.start(() => 'swordfish'))).toBe('***');
    const { status, result } = await tasks.ended(await tasks.start(() => 'forbidden'));
    expect([status, result.isError]).toEqual(['completed', true]);
    expect(result.content[0].text).toContain('withheld');
    expect(JSON.stringify(result)).not.toContain('forbidden');
  });

  it('gives other clients the run, unless the workflow requires a task', async () => {
    expect(await host.start(() => 1)).toMatchObject({ status: 'completed', output: 1 });
    const { error } = await host.send('tools/call', { name: 'wf_long' });
    expect(error).toMatchObject({
      code: -32021,
      data: { requiredCapabilities: { extensions: { 'io.modelcontextprotocol/tasks': {} } } },
    });
    expect((await tasks.callTool({ name: 'wf_long' })).kind).toBe('task');
  });

  it('is offered only by an app that can have runs', async () => {
    const extensionsOf = async ({ send }) =>
      (await send('server/discover')).result.capabilities.extensions;
    expect(await extensionsOf(host)).toEqual({ 'io.modelcontextprotocol/tasks': {} });
    expect(await withApp({ era: '2026' }, extensionsOf)).toBeUndefined();
  });

  it('is answered by another replica once the first has gone', async () => {
    const database = await createDatabase();
    let replica = await bootScripts({ ...options, database });
    try {
      const before = await tasksOf(replica);
      const id = await before.start((wf) => wf.input('name', { message: 'Name?' }));
      const [[key]] = await before.asked(id);
      await replica.close();
      replica = await bootScripts({ ...options, database });
      const after = await tasksOf(replica);
      await after.update(id, { [key]: accept({ value: 'Oslo' }) });
      expect((await after.ended(id)).result.structuredContent.output).toBe('Oslo');
    } finally {
      await replica.close();
      await database.drop();
    }
  });
});

describe.each(PLATFORMS)('a subscription on %s', (platform) => {
  it('is told that it has ended when the app closes', async () => {
    await withApp({ era: '2026', platform }, async ({ app, connect }) => {
      const subscription = await (await connect()).listen({ toolsListChanged: true });
      await app.close();
      expect(await subscription.closed).toBe('graceful');
    });
  });
});

describe('a 2026 request', () => {
  const host = useScripts({ era: '2026' });

  it('gets 404 for an unknown method', async () => {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const { status, json } = await host.post(
      { jsonrpc: '2.0', id: 1, method: 'no/such', params: { _meta } },
      { headers: { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'no/such' } },
    );
    expect([status, json.error.code]).toEqual([404, -32601]);
  });

  it('is refused if a header disagrees with its argument', async () => {
    const input = { type: 'object', properties: { at: { type: 'string', 'x-mcp-header': 'At' } } };
    host.app.get(ToolRegistry).register({ ...forClerks, name: 'go', input, handler: () => 'ok' });
    const params = { name: 'go', arguments: { at: 'eu' } };
    const send = (at) => host.send('tools/call', params, { headers: { 'mcp-param-at': at } });
    expect((await send('us')).error.code).toBe(-32020);
    expect((await send('eu')).result.content[0].text).toBe('ok');
  });
});

describe('subscriptions', () => {
  const host = useScripts(options);
  afterEach(() => void (policy.denied = ''));

  it('stop telling of a resource that their caller may no longer read', async () => {
    const client = await host.connect();
    const resourceSubscriptions = ['shop://stock', 'shop://news'];
    const { honoredFilter } = await client.listen({ resourceSubscriptions });
    expect(honoredFilter).toEqual({ resourceSubscriptions });
    policy.denied = 'stock';
    for (const uri of resourceSubscriptions) host.app.get(ResourcesService).changed(uri);
    await until(() => client.heard.length > 0);
    expect(client.heard.map(({ params }) => params.uri)).toEqual(['shop://news']);
  });

  it('are capped for each principal', async () => {
    const client = await host.connect({ ...clerk, sub: 'eager' });
    const listen = (each) => each.listen({ toolsListChanged: true });
    const open = await Promise.all(Array.from({ length: 100 }, () => listen(client)));
    await expect(listen(client)).rejects.toThrow('100 subscriptions');
    await listen(await host.connect());
    await open[0].close();
    await until(() => listen(client).catch(() => false));
  });
});
