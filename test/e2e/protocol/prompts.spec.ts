import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Arg, Prompt, ToolResult } from '../../../src/index.js';
import { ERAS, useApp } from '../../support/app.js';
import { clerk, manager } from '../../support/auth.js';

const open = { description: 'A prompt', roles: '*' as const };

@Injectable()
class SupportService {
  customers = Array.from({ length: 150 }, (_, n) => `customer-${n}`);

  @Prompt({
    ...open,
    name: 'apology',
    title: 'Apologise',
    complete: {
      customer(this: SupportService, value, { principal }) {
        if (value === 'crash') throw new Error('db password');
        return value === 'me'
          ? [principal.id]
          : this.customers.filter((id) => id.startsWith(value));
      },
    },
  })
  apology(
    @Arg('customer', { description: 'Who was let down' }) customer: string,
    @Arg('days', { default: 1 }) days: number,
    @Arg('tone', { enum: ['warm', 'wry', 'formal'], optional: true }) tone: string,
  ) {
    return `Apologise to ${customer} for ${days + 1} days, ${tone ?? 'plainly'}`;
  }

  @Prompt({ ...open, name: 'chat', input: z.object({ topic: z.string() }) })
  chat({ topic }) {
    return [
      { role: 'user', content: ToolResult.of(topic, ToolResult.image('AAE=', 'image/png')) },
      { role: 'assistant', content: 'I see.' },
    ];
  }

  @Prompt({ ...open, name: 'brief' })
  brief() {
    return ToolResult.of('Read this', ToolResult.resource({ uri: 'shop://terms', text: 'Terms' }));
  }

  @Prompt({ ...open, name: 'broken' })
  broken() {
    return [{ role: 'system', content: 'No such role' }];
  }

  @Prompt({ name: 'review', description: 'Review', roles: ['manager'], complete: { who: ['ann'] } })
  review(@Arg('who') who: string) {
    return `Review ${who}`;
  }
}

const said = (role, text) => ({ role, content: { type: 'text', text } });

describe.each(ERAS)('prompts in %s', (era) => {
  const host = useApp({ era, providers: [SupportService] });
  const clients = new Map();
  beforeAll(async () => {
    for (const user of [clerk, manager]) clients.set(user, await host.connect(user));
  });
  const get = async (name, args?, user = clerk) =>
    (await clients.get(user).getPrompt({ name, arguments: args })).messages;
  const complete = async (prompt, name, value, user = clerk) => {
    const params = { ref: { type: 'ref/prompt', name: prompt }, argument: { name, value } };
    return (await clients.get(user).complete(params)).completion;
  };
  const lastRow = async () => (await host.audit())[0];

  it('lists what each caller may get, with its arguments', async () => {
    const { prompts } = await clients.get(clerk).listPrompts();
    expect(prompts.map(({ name }) => name)).toEqual(['apology', 'brief', 'broken', 'chat']);
    expect(prompts[0]).toMatchObject({
      title: 'Apologise',
      description: 'A prompt',
      arguments: [
        { name: 'customer', description: 'Who was let down', required: true },
        { name: 'days', required: false },
        { name: 'tone', required: false },
      ],
    });
    expect((await clients.get(manager).listPrompts()).prompts).toHaveLength(5);
    expect(clients.get(clerk).getServerCapabilities().resources).toBeUndefined();
  });

  it('converts arguments from text, and records the call', async () => {
    expect(await get('apology', { customer: 'c-1', days: '2' })).toEqual([
      said('user', 'Apologise to c-1 for 3 days, plainly'),
    ]);
    expect(await lastRow()).toMatchObject({
      tool: 'prompt:apology',
      arguments: { customer: 'c-1' },
      outcome: 'ok',
    });
  });

  it('gives a message for each part, under its role', async () => {
    expect(await get('chat', { topic: 'Look' })).toEqual([
      said('user', 'Look'),
      { role: 'user', content: { type: 'image', data: 'AAE=', mimeType: 'image/png' } },
      said('assistant', 'I see.'),
    ]);
    expect(await get('brief')).toEqual([
      said('user', 'Read this'),
      {
        role: 'user',
        content: { type: 'resource', resource: { uri: 'shop://terms', text: 'Terms' } },
      },
    ]);
  });

  it.each([
    ['apology', {}, 'invalid', 'customer'],
    ['apology', { customer: 'c', tone: 'rude' }, 'invalid', 'tone'],
    ['apology', { customer: 'c', dyas: '1' }, 'invalid', 'days'],
    ['review', { who: 'ann' }, 'denied', 'needs the role manager'],
    ['nothing', {}, 'unknown_tool', 'nothing'],
  ])('refuses %s with %j as %s', async (name, args, outcome, cause) => {
    await expect(get(name, args)).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining(cause),
    });
    expect((await lastRow()).outcome).toBe(outcome);
  });

  it('fails a prompt that returns no messages, and logs why', async () => {
    await expect(get('broken')).rejects.toMatchObject({ code: -32603 });
    expect((await lastRow()).outcome).toBe('error');
    expect(host.logs.join()).toContain('broken');
  });

  it('completes from an enum, a list and a function of the provider', async () => {
    expect((await complete('apology', 'tone', 'w')).values).toEqual(['warm', 'wry']);
    expect((await complete('review', 'who', '', manager)).values).toEqual(['ann']);
    expect((await complete('apology', 'days', '')).values).toEqual([]);
    expect((await complete('apology', 'customer', 'me')).values).toEqual(['clerk-1']);
    expect(await lastRow()).toMatchObject({ tool: 'complete:prompt:apology', outcome: 'ok' });
  });

  it('sends at most 100 completions', async () => {
    const { values, total, hasMore } = await complete('apology', 'customer', 'c');
    expect([values.length, total, hasMore]).toEqual([100, 150, true]);
  });

  it('guards completion as it guards the prompt, and masks a crash', async () => {
    await expect(complete('review', 'who', '')).rejects.toThrow('needs the role manager');
    await expect(complete('nothing', 'who', '')).rejects.toMatchObject({ code: -32602 });
    const error = await complete('apology', 'customer', 'crash').catch((thrown) => thrown);
    expect([error.code, error.message.includes('db password')]).toEqual([-32603, false]);
  });
});
