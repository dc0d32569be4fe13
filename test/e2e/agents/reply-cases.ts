import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { lastValueFrom } from 'rxjs';
import { Agent, ChainsService, ThreadsService } from '../../../src/features/agents/index.js';
import { ExchangeStore } from '../../../src/features/agents/memory/stores/exchange.store.js';
import { ThreadStore } from '../../../src/features/agents/memory/stores/thread.store.js';
import { newId } from '../../../lib/values/id.js';
import { until } from '../../support/until.js';
import { asClerk, calling, done, useDesk } from './desk.js';

@Agent({ description: 'Helps', memory: true, tools: ['find', 'refund'] })
class HelpAgent {}

@Agent({ description: 'Is brief', maxOutputTokens: 20, memory: { summarizeAfter: 10 } })
class BriefAgent {}

const item = (itemId) => ({ openai: { itemId } });
const SEARCH = { toolCallId: 'ws_1', toolName: 'find', providerExecuted: true };
const SEARCHED = [
  { ...SEARCH, type: 'tool-call', input: '{"id":9}', providerMetadata: item('ws_1') },
  { ...SEARCH, type: 'tool-result', result: { hits: ['from the provider'] } },
];

/** Replies that are cut, that the provider has a part in, or that a thread must outlast. */
export function describeReplies(sdk) {
  describe('replies', () => {
    /** The parts that each reply gets before its own, as the chat format has no place for them. */
    let extras: any[][] = [];
    let prompts: any[] = [];
    const middleware = {
      specificationVersion: 'v3',
      async wrapGenerate({ doGenerate, params }) {
        prompts.push(params.prompt);
        const reply = await doGenerate();
        return { ...reply, content: [...(extras.shift() ?? []), ...reply.content] };
      },
      async wrapStream({ doStream, params }) {
        prompts.push(params.prompt);
        const reply = await doStream();
        const start = (stream) => extras.shift()?.forEach((part) => stream.enqueue(part));
        return { ...reply, stream: reply.stream.pipeThrough(new TransformStream({ start })) };
      },
    };
    const { server, host, agents, workflows, invoke, decide } = useDesk({
      providers: [HelpAgent, BriefAgent],
      defaults: {
        get model() {
          const model = createOpenAICompatible({ name: 'test', baseURL: server.url })('scripted');
          return sdk.wrapLanguageModel({ model, middleware });
        },
      },
    });
    beforeEach(() => void ([extras, prompts] = [[], []]));

    const ask = (threadId, message = 'Help') => invoke(HelpAgent, { message, threadId });
    const stream = (threadId) =>
      lastValueFrom(agents().stream(HelpAgent, { message: 'Help', threadId }, asClerk));
    const ways = [
      ['invoked', ask],
      ['streamed', stream],
    ] as const;
    const sent = () => server.requests.at(-1)!.messages;
    const prompt = () => JSON.stringify(prompts.at(-1));

    it.each(ways)(
      'that are cut fail an agent that is %s, and no call is made',
      async (way, run) => {
        for (const [reply, words, requests] of [
          [{ ...calling('find', { id: 1 }), finishReason: 'length' }, 'maxOutputTokens', 1],
          [{ text: 'You are owed 1', finishReason: 'length' }, 'maxOutputTokens', 1],
          [{ text: 'You are owed 1', finishReason: 'model_length' }, 'maxOutputTokens', 1],
          [{ ...calling('find', { id: 1 }), finishReason: 'abort' }, '"abort"', 3],
        ] as any) {
          server.play(reply);
          await expect(run(way)).rejects.toMatchObject({
            name: 'ModelError',
            message: expect.stringContaining(words),
          });
          expect(server.requests).toHaveLength(requests);
        }
        expect(done).toEqual([]);
        expect(await host.app.get(ThreadsService).get(HelpAgent, way, asClerk)).toBeUndefined();
      },
    );

    it('that are cut fail a chain', async () => {
      const chain = host.app.get(ChainsService).create({ template: 'Sum it up.' });
      server.play({ text: 'In all, 1', finishReason: 'length' });
      await expect(chain.invoke()).rejects.toThrow('token limit');
      await expect(lastValueFrom(chain.stream())).rejects.toThrow('token limit');
    });

    it("are whole in a server's own word, and with no word are only believed as text", async () => {
      const find = calling('find', { id: 1 });
      server.play(
        { ...find, finishReason: '' },
        { ...find, finishReason: 'eos' },
        { text: 'Shipped', finishReason: '' },
      );
      expect((await ask('own word')).output).toBe('Shipped');
      expect(done).toEqual(['find 1']);
    });

    it('have room for a summary, whatever the limit of an answer', async () => {
      server.play('Fine');
      for (const message of ['a', 'b']) await invoke(BriefAgent, { message, threadId: 'brief' });
      expect(server.requests.map((body) => body.max_tokens)).toEqual([20, 2000, 20]);
    });

    it('are asked for again after retry-after-ms, which goes before Retry-After', async () => {
      server.play({ status: 429, headers: { 'retry-after-ms': '200000', 'retry-after': '30' } });
      const { runId } = await invoke(HelpAgent, 'Help', { ...asClerk, timeout: 1 });
      const [wait] = await until(async () => (await workflows().get(runId))!.waitingFor);
      expect(Date.parse(wait.until) - Date.now()).toBeGreaterThan(100_000);
      await workflows().cancel(runId);
    });

    it.each(ways)(
      "leave a provider's call to it when %s, and keep its result",
      async (way, run) => {
        extras = [SEARCHED];
        server.play(calling('find', { id: 1 }), 'Found');
        await run(`mixed ${way}`);
        expect(done).toEqual(['find 1']);
        expect(prompts[1][1].content).toMatchObject([
          { type: 'tool-call', providerExecuted: true },
          { type: 'tool-result', output: { value: { hits: ['from the provider'] } } },
          { type: 'tool-call', input: { id: 1 } },
        ]);
        expect(prompts[1][2].content).toHaveLength(1);

        extras = [SEARCHED];
        server.play('Found');
        await run(`alone ${way}`);
        expect(server.requests).toHaveLength(1);
        await ask(`alone ${way}`, 'More');
        expect(done).toEqual(['find 1']);
        expect(prompt()).not.toMatch(/itemId|providerExecuted/);
        expect(sent().slice(1)).toMatchObject([
          { tool_calls: [{ id: 'ws_1' }] },
          { tool_call_id: 'ws_1', content: '{"hits":["from the provider"]}' },
          { content: 'Found' },
          { content: 'More' },
        ]);
      },
    );

    it("refer to the provider's items only until the run waits", async () => {
      const thought = (providerMetadata) => ({ type: 'reasoning', text: 'Hm', providerMetadata });
      const text = { type: 'text', text: 'Looking', providerMetadata: item('msg_1') };
      extras = [[thought(item('rs_1')), text], [thought({ anthropic: { signature: 'signed' } })]];
      server.play(calling('find', { id: 1 }), calling('refund', { id: 1 }), 'Refunded');
      const run = await ask('items');
      expect(prompt()).toMatch(/rs_1.*msg_1/);
      await decide(run, true);
      await until(async () => (await workflows().get(run.runId))!.status === 'completed');
      expect(prompt()).toMatch(/Looking.*signed/);
      expect(prompt()).not.toContain('itemId');
      await ask('items');
      expect(prompt()).toContain('Looking');
      expect(prompt()).not.toContain('itemId');
    });

    it.each(['', '\n'])('of %j leave a thread valid', async (text) => {
      server.play({ ...calling('find', { id: 1 }), text }, text);
      expect((await ask(`blank ${text}`)).output).toBe(text);
      await ask(`blank ${text}`, 'Well?');
      expect(sent().slice(1)).toMatchObject([
        { role: 'assistant', content: null },
        { role: 'tool' },
        { role: 'assistant', content: '(No answer.)' },
        { role: 'user', content: 'Well?' },
      ]);
    });

    it('that 0.1.0 has stored are made valid as they are read', async () => {
      const user = (content) => ({ role: 'user', content });
      const says = (...content) => ({ role: 'assistant', content });
      const call = { toolCallId: 'c1', toolName: 'web.search' };
      const stored: any[] = [
        [
          user('one'),
          says(
            { type: 'reasoning', text: '', providerOptions: item('rs_1') },
            { type: 'text', text: 'Looking', providerOptions: item('msg_1') },
            { ...call, type: 'tool-call', input: {}, providerExecuted: true },
          ),
          {
            role: 'tool',
            content: [{ ...call, type: 'tool-result', output: { type: 'text', value: 'Found' } }],
          },
        ],
        [user('two'), says({ type: 'text', text: '\n' })],
        [user('three'), user('Again'), says({ type: 'text', text: 'Half \ud83d' })],
        [user('four')],
      ];
      const address = { ...asClerk, agent: 'agent_help', name: 'old' };
      const { id } = await host.app.get(ThreadStore).open(address);
      for (const messages of stored)
        await host.app.get(ExchangeStore).append(id, newId(), messages, 1);

      server.play('Yes');
      await ask('old', 'five');
      expect(prompt()).not.toMatch(/itemId|providerExecuted|web\.search/);
      expect(
        sent()
          .map(({ content }) => content)
          .join('|'),
      ).toBe(
        'one|Looking|Found|(No answer.)|two|(No answer.)|three|(No answer.)|Again|Half \uFFFD|four|(No answer.)|five',
      );
    });
  });
}
