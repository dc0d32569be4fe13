import { Injectable } from '@nestjs/common';
import { IsInt, Min } from 'class-validator';
import { z } from 'zod';
import { Arg, McpContext, Tool, Workflow, WorkflowsService } from '../../../src/index.js';
import { ERAS, useApp, withApp } from '../../support/app.js';
import { clerk, manager, tokenOf } from '../../support/auth.js';

const open = { description: 'Open to all', roles: '*' as const };
const capabilities = { elicitation: { form: {} } };
const accept = (content?) => ({ action: 'accept', ...(content && { content }) });
const done: string[] = [];

class SeatsDto {
  @IsInt() @Min(1) seats!: number;
}

@Injectable()
class DeskService {
  @Tool(open)
  async book(@McpContext() ctx) {
    const party = await ctx.elicit({ message: 'How many?', schema: SeatsDto });
    if (party.action !== 'accept') return party.action;
    const schema = z.object({ name: z.string() });
    const guest = await ctx.elicit({ message: 'For whom?', schema, key: 'guest' });
    done.push('book');
    return `${party.content.seats} for ${guest.content.name}`;
  }

  @Tool(open)
  async roots(@McpContext() ctx) {
    return ctx.canAsk('roots/list')
      ? await ctx.ask('where', { method: 'roots/list' })
      : 'Cannot ask';
  }

  @Tool({ ...open, confirm: true })
  erase(@Arg('id') id: number, @Arg('pin', { redact: true, optional: true }) _pin: string) {
    done.push(`erase ${id}`);
  }

  @Tool({ ...open, confirm: true })
  purge(@Arg('id') id: number) {
    done.push(`purge ${id}`);
  }

  @Tool({ description: 'For managers', roles: ['manager'], confirm: true })
  close() {
    done.push('close');
  }

  @Workflow({ ...open, name: 'move', confirm: true })
  move(@McpContext() wf) {
    return wf.step('move', () => done.push('move'));
  }

  @Workflow({ ...open, name: 'tidy' })
  tidy(@McpContext() wf) {
    return wf.call('erase', 'desk_erase', { id: 1 });
  }
}

beforeEach(() => void (done.length = 0));

describe.each(ERAS)('asking a client of %s', (era) => {
  const restore = () => ({ user: clerk, headers: { authorization: `Bearer ${tokenOf(clerk)}` } });
  const mcp = { sessions: era === '2025' || undefined, auth: { restore } };
  const host = useApp({ era, providers: [DeskService], mcp });
  const lastRow = async () => (await host.audit())[0];

  /** Calls a tool as a user who gives these answers in turn. */
  async function answering(answers, name, args = {}) {
    const asked: any[] = [];
    const handlers = { 'elicitation/create': (form) => answers[asked.push(form) - 1] };
    const client = await host.connect(clerk, {}, { capabilities, handlers });
    const { content, isError } = await host.callTool(client, { name, arguments: args });
    return { asked, isError, text: content[0].text };
  }

  it('puts one form after another, and acts once', async () => {
    const { asked, text } = await answering(
      [accept({ seats: 2 }), accept({ name: 'Ann' })],
      'desk_book',
    );
    expect([text, done]).toEqual(['2 for Ann', ['book']]);
    expect(asked).toMatchObject([
      {
        message: 'How many?',
        requestedSchema: {
          properties: { seats: { type: 'integer', minimum: 1 } },
          required: ['seats'],
        },
      },
      { message: 'For whom?' },
    ]);
    expect((await host.audit({ tool: 'desk_book' })).map(({ outcome }) => outcome).sort()).toEqual(
      era === '2025' ? ['ok'] : ['ok', 'pending', 'pending'],
    );
  });

  it.each(['decline', 'cancel'])('tells the tool of a %s', async (action) => {
    expect((await answering([{ action }], 'desk_book')).text).toBe(action);
  });

  it('never gives the tool an answer that breaks the schema', async () => {
    const answers = [accept({ seats: 0 }), accept({ seats: 3 }), accept({ name: 'Ann' })];
    expect(await answering(answers, 'desk_book')).toMatchObject(
      era === '2025'
        ? { isError: true, text: expect.stringContaining('seats') }
        : { text: '3 for Ann' },
    );
  });

  it('sends any other request that the client takes', async () => {
    const roots = [{ uri: 'file:///project' }];
    const options = { capabilities: { roots: {} }, handlers: { 'roots/list': () => ({ roots }) } };
    const client = await host.connect(clerk, {}, options);
    expect((await host.callTool(client, { name: 'desk_roots' })).structuredContent).toEqual({
      roots,
    });
    expect((await host.call('desk_roots')).text).toBe('Cannot ask');
  });

  it('fails a form for a client that takes none', async () => {
    expect(await host.call('desk_book').catch((error) => error)).toMatchObject(
      era === '2025'
        ? { isError: true, text: expect.stringContaining('elicitation') }
        : { code: -32021 },
    );
  });

  it('runs a tool that the user confirms, having shown its arguments without secrets', async () => {
    const { asked, isError } = await answering([accept()], 'desk_erase', {
      id: '7',
      pin: 'hunter2',
    });
    expect([asked.length, isError, done]).toEqual([1, undefined, ['erase 7']]);
    expect(asked[0].message).toMatch(/desk_erase.*"id": ?7/s);
    expect(asked[0].message).not.toContain('hunter2');
  });

  it.each(['decline', 'cancel'])('denies a call after a %s', async (action) => {
    expect((await answering([{ action }], 'desk_erase', { id: 7 })).isError).toBe(true);
    expect([(await lastRow()).outcome, done]).toEqual(['denied', []]);
  });

  it.each([
    ['desk_close', {}],
    ['desk_erase', { id: 'seven' }],
  ])('does not ask about %s with %j, which would be refused', async (name, args) => {
    expect(await answering([accept()], name, args)).toMatchObject({ asked: [], isError: true });
  });

  it('starts a workflow only once it is confirmed', async () => {
    await answering([{ action: 'decline' }], 'wf_move');
    expect((await host.app.get(WorkflowsService).list({ workflow: 'wf_move' })).items).toEqual([]);
    const { text } = await answering([accept()], 'wf_move');
    expect([JSON.parse(text).status, done]).toEqual(['completed', ['move']]);
  });

  it.each([
    ['a client that takes no forms', 'desk_erase', { id: 7 }],
    ['a run', 'wf_tidy', {}],
  ])('refuses a confirmed tool to %s, with the reason', async (_, name, args) => {
    const { isError, text } = await host.call(name, args);
    expect([isError, text, done]).toEqual([true, expect.stringMatching(/confirm/i), []]);
  });
});

describe('a 2025 client without a session', () => {
  it('cannot be asked, and the refusal names the option', () =>
    withApp({ era: '2025', providers: [DeskService] }, async (host) => {
      const handlers = { 'elicitation/create': () => accept() };
      const client = await host.connect(clerk, {}, { capabilities, handlers });
      expect(
        await host.callTool(client, { name: 'desk_erase', arguments: { id: 7 } }),
      ).toMatchObject({
        isError: true,
        content: [{ text: expect.stringContaining('sessions') }],
      });
      expect(done).toEqual([]);
    }));
});

describe('the state of a confirmation in 2026', () => {
  const app = { era: '2026', providers: [DeskService] };
  const host = useApp(app);
  const call = { name: 'desk_erase', arguments: { id: 7 } };
  const send = (params, user = clerk, to = host) =>
    to.send('tools/call', params, { capabilities, user });
  const refused = { error: { code: -32602, message: expect.stringMatching(/state/i) } };

  /** The repeat of `call` with which a client says yes. */
  async function confirmed() {
    const { inputRequests, requestState } = (await send(call)).result;
    return { ...call, requestState, inputResponses: { [Object.keys(inputRequests)[0]]: accept() } };
  }

  it('is needed: an answer without it is asked for again', async () => {
    const { result } = await send({ ...(await confirmed()), requestState: undefined });
    expect([result.resultType, done]).toEqual(['input_required', []]);
  });

  it('is no answer by itself', async () => {
    const { result } = await send({ ...(await confirmed()), inputResponses: {} });
    expect([result.resultType, done]).toEqual(['input_required', []]);
  });

  it('works once, also when the repeats arrive together', async () => {
    const repeat = await confirmed();
    const replies = await Promise.all([1, 2, 3, 4].map(() => send(repeat)));
    expect(replies.filter(({ error }) => error)).toMatchObject([refused, refused, refused]);
    expect(await send(repeat)).toMatchObject(refused);
    expect(done).toEqual(['erase 7']);
  });

  it.each([
    ['made up', { requestState: 'made-up' }, clerk],
    ['of another principal', {}, manager],
    ['of another tool', { name: 'desk_purge' }, clerk],
    ['of other arguments', { arguments: { id: 8 } }, clerk],
  ])('is refused when %s, and stays good for its own call', async (_, change, user) => {
    const repeat = await confirmed();
    expect(await send({ ...repeat, ...change }, user)).toMatchObject(refused);
    expect([(await host.audit())[0].outcome, done]).toEqual(['invalid', []]);
    await send(repeat);
    expect(done).toEqual(['erase 7']);
  });

  it('expires', async () => {
    const repeat = await confirmed();
    await host.dataSource.query(`UPDATE mcp_asks SET due_at = due_at - ${15 * 60_000 + 1}`);
    expect([await send(repeat), done]).toMatchObject([refused, []]);
  });

  it('is good on another replica, and then on none', async () => {
    const repeat = await confirmed();
    await withApp({ ...app, database: host.database }, (other) => send(repeat, clerk, other));
    expect([await send(repeat), done]).toMatchObject([refused, ['erase 7']]);
  });
});
