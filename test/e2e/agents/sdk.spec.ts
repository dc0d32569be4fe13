import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { describe, expect, it } from '@jest/globals';
import { Injectable } from '@nestjs/common';
import * as ai from 'ai';
import { lastValueFrom, toArray } from 'rxjs';
import { Agent, AgentsService, McpAgentsModule } from '../../../src/features/agents/index.js';
import { loadSdk } from '../../../src/features/agents/model/sdk.js';
import { Arg, Tool } from '../../../src/index.js';
import { useApp } from '../../support/app.js';
import { useModelServer } from '../../support/model-server.js';
import { describeReplies } from './reply-cases.js';

const version = process.env.TEST_AI_SDK ?? '6';

const principal = { id: 'clerk-1', roles: ['clerk'], scopes: [] };
const lookUp = { calls: [{ name: 'order', arguments: { id: 7 } }] };
const ANSWER = 'Order 7 has shipped.';

@Injectable()
class Orders {
  @Tool({ name: 'order', description: 'Look up an order', roles: ['clerk'], readOnly: true })
  find(@Arg('id') id: number) {
    return { id, status: 'shipped' };
  }
}

@Agent({ description: 'Answers customers', instructions: 'Be brief.', tools: [Orders] })
class SupportAgent {}

describe(`an agent on AI SDK ${version}`, () => {
  const server = useModelServer();
  const host = useApp(() => ({
    guards: [],
    imports: [
      McpAgentsModule.forRoot({
        model: createOpenAICompatible({ name: 'test', baseURL: server.url, includeUsage: true })(
          'scripted',
        ),
        retry: { attempts: 3, delay: 1 },
      }),
    ],
    providers: [Orders, SupportAgent],
  }));

  const agents = (): AgentsService => host.app.get(AgentsService);
  const invoke = () => agents().invoke(SupportAgent, 'Where is order 7?', { principal });
  const stream = (): Promise<any[]> =>
    lastValueFrom(
      agents().stream(SupportAgent, 'Where is order 7?', { principal }).pipe(toArray()),
    );
  const textOf = (events) =>
    events.flatMap(({ type, data }) => (type === 'token' ? data.text : [])).join('');

  it('has that version loaded', async () => {
    server.play(ANSWER);
    const sdk = await loadSdk();
    let userAgent;
    const provider = createOpenAICompatible({
      name: 'test',
      baseURL: server.url,
      fetch: (url, init) => {
        userAgent = new Headers(init?.headers).get('user-agent');
        return fetch(url, init);
      },
    });
    await sdk.generateText({ model: provider('scripted'), prompt: 'Where is order 7?' });
    expect(userAgent).toContain(`ai/${version}.`);
  });

  it('calls a tool, and gives the model its result', async () => {
    server.play(lookUp, ANSWER);
    expect(await invoke()).toMatchObject({
      output: ANSWER,
      usage: { inputTokens: 20, outputTokens: 10 },
    });
    const { messages, tools } = server.requests[1]!;
    expect(tools).toMatchObject([
      { function: { name: 'order', parameters: { required: ['id'] } } },
    ]);
    expect(messages).toMatchObject([
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'Where is order 7?' },
      { role: 'assistant', tool_calls: [{ function: { name: 'order', arguments: '{"id":7}' } }] },
      { role: 'tool', content: '{"id":7,"status":"shipped"}' },
    ]);
  });

  it('streams a tool call and the answer', async () => {
    server.play(lookUp, ANSWER);
    const events = await stream();
    expect(server.requests.map((body) => body.stream)).toEqual([true, true]);
    expect(events.filter(({ type }) => type === 'tool_call')).toMatchObject([
      { data: { tool: 'order', arguments: { id: 7 } } },
    ]);
    expect(server.requests[1]!.messages.at(-1)!.content).toBe('{"id":7,"status":"shipped"}');
    expect(textOf(events)).toBe(ANSWER);
    expect(events.at(-1).data).toMatchObject({ usage: { inputTokens: 20, outputTokens: 10 } });
  });

  it('starts a turn again when its stream is cut', async () => {
    server.play({ text: 'Order 7 is lost for good.', cut: true }, ANSWER);
    const events = await stream();
    expect(textOf(events.slice(events.findLastIndex(({ type }) => type === 'restart') + 1))).toBe(
      ANSWER,
    );
    expect(server.requests).toHaveLength(2);
    expect(events.at(-1).data.output).toBe(ANSWER);
  });

  it('retries 429 and 500, and not 400', async () => {
    server.play({ status: 429 }, { status: 500 }, ANSWER, { status: 400 }, ANSWER);
    expect((await invoke()).output).toBe(ANSWER);
    await expect(invoke()).rejects.toMatchObject({ name: 'ModelError' });
    expect(server.requests).toHaveLength(4);
  });

  it.each([
    ['invoked', invoke],
    ['streamed', stream],
  ])('tells the model of malformed and unknown calls when %s', async (_, run) => {
    const calls = [
      { name: 'order', arguments: '{"id":' },
      { name: 'shred', arguments: {} },
    ];
    server.play({ calls }, ANSWER);
    await run();
    expect(server.requests[1]!.messages.slice(3)).toMatchObject([
      { role: 'tool', content: expect.stringContaining('no valid JSON') },
      { role: 'tool', content: expect.stringContaining('no tool of this name') },
    ]);
  });
});

describeReplies(ai);
