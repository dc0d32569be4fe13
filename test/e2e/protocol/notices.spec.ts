import { once } from 'node:events';
import { Injectable } from '@nestjs/common';
import {
  Arg,
  McpContext,
  Resource,
  ResourcesService,
  Tool,
  ToolRegistry,
} from '../../../src/index.js';
import { ERAS, useApp } from '../../support/app.js';
import { clerk, manager } from '../../support/auth.js';
import { until } from '../../support/until.js';

const open = { description: 'Open to all', roles: '*' as const };

@Injectable()
class JobsService {
  signal?: AbortSignal;

  @Tool(open)
  talk(@McpContext() ctx) {
    ctx.log('debug', 'Starting');
    ctx.progress(1, 2, 'Half');
    ctx.log('warning', { left: 3 });
    ctx.log('error', 'Last');
  }

  @Tool(open)
  async hang(@McpContext() { signal }) {
    this.signal = signal;
    await once(signal, 'abort');
    throw signal.reason;
  }

  @Resource({ ...open, uri: 'jobs://{id}' })
  job(@Arg('id') id: string) {
    return id;
  }

  @Resource({ uri: 'wages://all', description: 'Wages', roles: ['manager'] })
  wages() {
    return 'High';
  }
}

const heard = (client, method) =>
  client.heard
    .filter((notice) => notice.method === `notifications/${method}`)
    .map(({ params }) => params);

describe.each(ERAS)('a client of %s', (era) => {
  const mcp = { sessions: era === '2025' || undefined, limits: { pageSize: 2 } };
  const host = useApp({ era, providers: [JobsService], mcp });
  const changed = (uri) => host.app.get(ResourcesService).changed(uri);
  const updates = (client) => heard(client, 'resources/updated').map(({ uri }) => uri);

  async function withTools(names, test) {
    const registry = host.app.get(ToolRegistry);
    for (const name of names) registry.register({ ...open, name, handler: () => name });
    try {
      await test(registry);
    } finally {
      for (const name of names) registry.unregister(name);
    }
  }

  /** Gives the function that ends the subscription. */
  async function subscribe(client, uri) {
    if (era === '2026') {
      const subscription = await client.listen({ resourceSubscriptions: [uri] });
      return () => subscription.close();
    }
    await client.subscribeResource({ uri });
    return () => client.unsubscribeResource({ uri });
  }

  // A 2025 client opens its stream in the background, so the first notices may find none.
  const repeatUntilHeard = (client, uri) =>
    until(() => (changed(uri), updates(client).includes(uri)), 5000);

  it('gets progress, and the log messages from its level up', async () => {
    const client = await host.connect();
    const params: any = { name: 'jobs_talk' };
    if (era === '2025') await client.setLoggingLevel('warning');
    else params._meta = { 'io.modelcontextprotocol/logLevel': 'warning' };
    const progress: any[] = [];
    await host.callTool(client, params, { onprogress: (each) => progress.push(each) });
    await until(() => heard(client, 'message').length >= 2, 5000);
    expect(heard(client, 'message')).toMatchObject([
      { level: 'warning', data: { left: 3 } },
      { level: 'error', data: 'Last' },
    ]);
    expect(progress).toMatchObject([{ progress: 1, total: 2, message: 'Half' }]);
  });

  it("cancels a call, which aborts the tool's signal and is recorded", async () => {
    const jobs = host.app.get(JobsService);
    const cancel = new AbortController();
    const call = host.call('jobs_hang', {}, clerk, { signal: cancel.signal }).catch(() => 'gone');
    await until(() => jobs.signal);
    cancel.abort();
    expect(await call).toBe('gone');
    await until(
      async () => (await host.audit({ tool: 'jobs_hang' }))[0].outcome === 'cancelled',
      5000,
    );
    expect(jobs.signal.aborted).toBe(true);
  });

  it('pages through a list in order, whatever is added or removed meanwhile', () =>
    withTools(['c', 'a', 'b', 'z'], async (registry) => {
      const first = (await host.send('tools/list')).result;
      registry.unregister('b');
      const second = (await host.send('tools/list', { cursor: first.nextCursor })).result;
      const third = (await host.send('tools/list', { cursor: second.nextCursor })).result;
      expect([first, second, third].map(({ tools }) => tools.map(({ name }) => name))).toEqual([
        ['a', 'b'],
        ['c', 'jobs_hang'],
        ['jobs_talk', 'z'],
      ]);
      expect(third.nextCursor).toBeUndefined();
      expect(first.cacheScope).toBe(era === '2026' ? 'private' : undefined);
    }));

  it.each(['not a cursor', 7])('is refused the cursor %j', async (cursor) => {
    expect((await host.send('tools/list', { cursor })).error).toMatchObject({
      code: -32602,
      message: expect.stringContaining('cursor'),
    });
  });

  it('hears of changes to the resources that it has subscribed to, until it stops', async () => {
    const client = await host.connect();
    const stop = await subscribe(client, 'jobs://1');
    await subscribe(client, 'jobs://last');
    await repeatUntilHeard(client, 'jobs://1');
    await stop();
    await client.listTools();
    client.heard.length = 0;
    changed('jobs://1');
    changed('jobs://2');
    await repeatUntilHeard(client, 'jobs://last');
    expect(new Set(updates(client))).toEqual(new Set(['jobs://last']));
  });

  it('hears nothing of a resource that it may not read', async () => {
    const [refused, allowed] = [await host.connect(clerk), await host.connect(manager)];
    if (era === '2025') {
      await expect(subscribe(refused, 'wages://all')).rejects.toMatchObject({ code: -32002 });
      await subscribe(refused, 'jobs://last');
    } else {
      const resourceSubscriptions = ['wages://all', 'jobs://last'];
      const { honoredFilter } = await refused.listen({ resourceSubscriptions });
      expect(honoredFilter.resourceSubscriptions).toEqual(['jobs://last']);
    }
    await repeatUntilHeard(refused, 'jobs://last');
    await subscribe(allowed, 'wages://all');
    await repeatUntilHeard(allowed, 'wages://all');
    refused.heard.length = 0;
    changed('wages://all');
    await repeatUntilHeard(refused, 'jobs://last');
    expect(updates(refused)).not.toContain('wages://all');
  });

  it('hears when a tool is registered, and when it is removed', async () => {
    const client = await host.connect();
    if (era === '2026') await client.listen({ toolsListChanged: true });
    await subscribe(client, 'jobs://ready');
    await repeatUntilHeard(client, 'jobs://ready');
    const notices = () => heard(client, 'tools/list_changed').length;
    await withTools(['added'], async () => {
      await until(() => notices() === 1, 5000);
      expect((await client.listTools()).tools[0].name).toBe('added');
    });
    await until(() => notices() === 2, 5000);
    expect((await client.listTools()).tools[0].name).toBe('jobs_hang');
  });
});
