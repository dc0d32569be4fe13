import { Injectable, NotFoundException, UseGuards } from '@nestjs/common';
import { Exclude } from 'class-transformer';
import { Arg, McpContext, Resource, ToolResult } from '../../../src/index.js';
import { ERAS, useApp, withApp } from '../../support/app.js';
import { clerk, manager } from '../../support/auth.js';

const BYTES = Buffer.from([0, 255, 137, 80]);
const open = { description: 'A resource', roles: '*' as const };

class Order {
  @Exclude() margin = 30;
  constructor(readonly id: number) {}
}

@Injectable()
class OwnerGuard {
  canActivate(context) {
    const { params, user } = context.switchToHttp().getRequest();
    return params.owner === user.sub;
  }
}

@Injectable()
class ShopService {
  @Resource({
    ...open,
    uri: 'shop://terms',
    name: 'terms',
    title: 'Terms',
    mimeType: 'text/markdown',
  })
  terms() {
    return '# Terms';
  }

  @Resource({ ...open, uri: 'shop://logo', name: 'logo', mimeType: 'image/png' })
  logo() {
    return BYTES;
  }

  @Resource({ ...open, uri: 'shop://bundle', name: 'bundle' })
  bundle() {
    return ToolResult.of(
      ToolResult.resource({ uri: 'shop://bundle/a', text: 'a' }),
      ToolResult.resource({ uri: 'shop://bundle/b', blob: BYTES }),
    );
  }

  @Resource({ uri: 'shop://wages', name: 'wages', description: 'Wages', roles: ['manager'] })
  wages() {
    return 'High';
  }

  @Resource({ ...open, uri: 'shop://orders/latest', name: 'latest' })
  latest() {
    return 'The latest';
  }

  @Resource({
    ...open,
    uri: 'shop://orders/{id}',
    name: 'order',
    complete: { id: ['10', '11', '20'] },
  })
  order(@Arg('id') id: number) {
    if (id === 404) throw new NotFoundException();
    if (id === 500) throw new Error('db password');
    return id === 0 ? null : new Order(id);
  }

  @Resource({ ...open, uri: 'shop://files/{+path}{?lines,token}', name: 'file' })
  file(
    @Arg('path') path: string,
    @Arg('lines', { default: 10 }) lines: number,
    @Arg('token', { optional: true }) _token: string,
  ) {
    return { path, lines };
  }

  @UseGuards(OwnerGuard)
  @Resource({ uri: 'shop://notes/{owner}', name: 'notes', description: 'Notes' })
  notes(@Arg('owner') owner: string, @McpContext() { principal }) {
    return `Notes of ${owner}, for ${principal.id}`;
  }
}

const guardrails = {
  output: [{ check: (value) => (value === 'The latest' ? 'The latest, checked' : undefined) }],
};

describe.each(ERAS)('resources in %s', (era) => {
  const host = useApp({ era, providers: [ShopService], mcp: { guardrails } });
  const clients = new Map();
  beforeAll(async () => {
    for (const user of [clerk, manager]) clients.set(user, await host.connect(user));
  });
  const read = async (uri, user = clerk) =>
    (await clients.get(user).readResource({ uri })).contents;
  const json = async (uri) => JSON.parse((await read(uri))[0].text);
  const lastRow = async () => (await host.audit())[0];

  it('lists what each caller may read, apart from templates and tools', async () => {
    const { resources } = await clients.get(clerk).listResources();
    expect(resources.map(({ name }) => name)).toEqual(['bundle', 'latest', 'logo', 'terms']);
    expect(resources.at(-1)).toEqual({
      uri: 'shop://terms',
      name: 'terms',
      title: 'Terms',
      description: 'A resource',
      mimeType: 'text/markdown',
    });
    expect((await clients.get(manager).listResources()).resources).toHaveLength(5);
    const { resourceTemplates } = await clients.get(clerk).listResourceTemplates();
    expect(resourceTemplates.map(({ uriTemplate }) => uriTemplate)).toEqual([
      'shop://files/{+path}{?lines,token}',
      'shop://notes/{owner}',
      'shop://orders/{id}',
    ]);
    expect(await host.list()).toEqual({});
    await expect(host.call('resource:terms')).rejects.toThrow('Unknown tool');
  });

  it('reads text, bytes and several parts', async () => {
    const blob = BYTES.toString('base64');
    expect(await read('shop://terms')).toEqual([
      { uri: 'shop://terms', mimeType: 'text/markdown', text: '# Terms' },
    ]);
    expect(await read('shop://logo')).toEqual([
      { uri: 'shop://logo', mimeType: 'image/png', blob },
    ]);
    expect(await read('shop://bundle')).toMatchObject([
      { uri: 'shop://bundle/a', text: 'a' },
      { uri: 'shop://bundle/b', blob },
    ]);
  });

  it("converts a template's variables, and serialises JSON as a tool's result is", async () => {
    expect(await read('shop://orders/7')).toEqual([
      { uri: 'shop://orders/7', mimeType: 'application/json', text: '{"id":7}' },
    ]);
    expect(await lastRow()).toMatchObject({
      tool: 'resource:order',
      arguments: { id: expect.anything() },
      principalId: 'clerk-1',
      outcome: 'ok',
    });
  });

  it('decodes paths and queries, and keeps their secrets out of the audit log', async () => {
    expect(await json('shop://files/a/b%20c.txt')).toEqual({ path: 'a/b c.txt', lines: 10 });
    expect(await json('shop://files/a?token=hunter2&lines=3')).toEqual({ path: 'a', lines: 3 });
    await expect(read('shop://files/a?token=hunter2&lines=many')).rejects.toThrow('lines');
    await expect(read('shop://nothing?token=hunter2')).rejects.toThrow('not found');
    expect(JSON.stringify(await host.audit())).not.toContain('hunter2');
  });

  it('prefers a fixed URI to a template, and applies output guardrails', async () => {
    expect((await read('shop://orders/latest'))[0].text).toBe('The latest, checked');
  });

  it.each(['shop://nothing', 'shop://orders/0', 'shop://orders/404', 'shop://orders/1/lines'])(
    "answers %s with the era's not-found error",
    async (uri) => {
      const { error } = await host.send('resources/read', { uri });
      expect(error).toMatchObject({ code: era === '2025' ? -32002 : -32602, data: { uri } });
    },
  );

  it.each([
    ['shop://orders/seven', 'invalid', 'id'],
    ['shop://wages', 'denied', 'needs the role manager'],
    ['shop://notes/manager-1', 'denied', 'Forbidden'],
  ])('refuses %s as %s, with the cause', async (uri, outcome, cause) => {
    await expect(read(uri)).rejects.toThrow(cause);
    expect((await lastRow()).outcome).toBe(outcome);
  });

  it('lets through whom the roles and guards allow', async () => {
    expect((await read('shop://wages', manager))[0].text).toBe('High');
    expect((await read('shop://notes/clerk-1'))[0].text).toBe('Notes of clerk-1, for clerk-1');
  });

  it('answers a missing or malformed URI with an error of the request', async () => {
    for (const params of [{}, { uri: 'shop://files/%E0%A4%A' }])
      expect([-32002, -32020, -32602]).toContain(
        (await host.send('resources/read', params)).error.code,
      );
  });

  it('masks a crash', async () => {
    const { error } = await host.send('resources/read', { uri: 'shop://orders/500' });
    expect(error).toMatchObject({
      code: -32603,
      message: expect.stringContaining((await lastRow()).id),
    });
    expect(error.message).not.toContain('db password');
    expect(host.logs.join()).toContain('db password');
  });

  it('records a read without a credential', async () => {
    await host.send('resources/read', { uri: 'shop://terms' }, { user: null });
    expect((await lastRow()).outcome).toBe('unauthenticated');
  });

  it("completes a template's variable", async () => {
    const { completion } = await clients.get(clerk).complete({
      ref: { type: 'ref/resource', uri: 'shop://orders/{id}' },
      argument: { name: 'id', value: '1' },
    });
    expect(completion.values).toEqual(['10', '11']);
  });
});

describe('faulty resources', () => {
  it('fail the boot together, each with its method', async () => {
    @Injectable()
    class Faulty {
      @Resource({ uri: 'shop://a', description: 'For nobody in particular' })
      unguarded() {}

      @Resource({ ...open, uri: 'shop://b/{id}' })
      misnamed(@Arg('key') _key: string) {}

      @Resource({ ...open, uri: 'no scheme' })
      relative() {}

      @Resource({ ...open, uri: 'shop://c' })
      first() {}

      @Resource({ ...open, uri: 'shop://c' })
      second() {}
    }
    const { message } = await withApp({ providers: [Faulty] }, () => {}).catch((error) => error);
    for (const method of ['unguarded', 'misnamed', 'relative', 'second'])
      expect(message).toContain(`Faulty.${method}`);
  });
});
