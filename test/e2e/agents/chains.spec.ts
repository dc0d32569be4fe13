import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Injectable } from '@nestjs/common';
import { Exclude } from 'class-transformer';
import { IsIn, IsInt } from 'class-validator';
import { firstValueFrom, lastValueFrom, tap, toArray } from 'rxjs';
import { z } from 'zod';
import {
  ChainsService,
  McpAgentsModule,
  ModelError,
  OutputParseError,
} from '../../../src/features/agents/index.js';
import {
  McpContext,
  Workflow,
  type WorkflowContext,
  WorkflowsService,
} from '../../../src/index.js';
import { useApp } from '../../support/app.js';
import { startModelServer, useModelServer } from '../../support/model-server.js';
import { until } from '../../support/until.js';

class TriageDto {
  @IsIn(['low', 'high']) urgency!: string;
  @IsInt() orderId!: number;
}

@Injectable()
class Tickets {
  private readonly chain;

  constructor(chains: ChainsService) {
    this.chain = chains.create({ template: 'Classify this.', output: TriageDto });
  }

  @Workflow({ name: 'triage', description: 'Triage a ticket', roles: '*' })
  async triage(@McpContext() wf: WorkflowContext) {
    const triage = await wf
      .step('triage', ({ signal }) => this.chain.invoke({}, { signal }))
      .catch((error) => ({ isUnparsed: error instanceof OutputParseError }));
    await wf.sleep('replay', 1);
    return triage;
  }
}

const never = () => new Promise<string>(() => {});

describe('chains', () => {
  const server = useModelServer();
  const retry = { attempts: 3, delay: 1 };
  const host = useApp(() => ({
    imports: [McpAgentsModule.forRoot({ model: server.model, temperature: 0.5, retry })],
    providers: [Tickets],
  }));
  const create = (options) => (host.app.get(ChainsService) as ChainsService).create(options);
  const plain = (options = {}) => create({ template: 'Hello', ...options });
  const folder = mkdtempSync(join(tmpdir(), 'chains-'));
  const saved = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));
  afterAll(() => rmSync(folder, { recursive: true }));
  beforeEach(() => void (server.script = ({ messages }) => messages.at(-1)!.content));

  describe('templates', () => {
    it("fills both prompts, and takes the module's settings one by one", async () => {
      const options = {
        template: '{{a}}, {{ a }}',
        instructions: 'In {{ b }}',
        maxOutputTokens: 7,
      };
      expect(await create(options).invoke({ a: 'x', b: 'French' })).toBe('x, x');
      expect(server.requests).toMatchObject([
        {
          temperature: 0.5,
          max_tokens: 7,
          messages: [{ role: 'system', content: 'In French' }, {}],
        },
      ]);
    });

    it('never reads a value as a template', async () => {
      const chain = create({ template: '{{ a }} {{ b }}' });
      expect(await chain.invoke({ a: '{{ b }} $& $1', b: '{{ c }}' })).toBe(
        '{{ b }} $& $1 {{ c }}',
      );
    });

    it('writes data as JSON, without excluded fields', async () => {
      class Account {
        id = 1n;
        @Exclude() hash = 'secret';
      }
      const chain = create({ template: '{{a}}|{{b}}|{{c}}|{{d}}|{"e":{"f":1}}' });
      expect(await chain.invoke({ a: new Account(), b: 0, c: null, d: '' })).toBe(
        '{"id":"1"}|0|null||{"e":{"f":1}}',
      );
    });

    it.each([
      ['name', {}, "needs the variable 'name'"],
      ['constructor', {}, "needs the variable 'constructor'"],
      ['name', { name: Promise.resolve('x') }, "'name' must be text or data"],
      ['name', 'text', 'variables must be an object'],
    ])('refuses {{ %s }} with %j before calling the model', async (name, variables, message) => {
      const chain = create({ template: `{{ ${name} }}` });
      await expect(chain.invoke(variables as object)).rejects.toThrow(message);
      expect(server.requests).toEqual([]);
    });

    it('reads a file once, without its BOM and CRs', async () => {
      const path = saved('prompt.txt', '\uFEFFCafé\r\n{{ a }}');
      const chains = [create({ file: path }), create({ file: pathToFileURL(path) })];
      rmSync(path);
      for (const chain of chains) expect(await chain.invoke({ a: 1 })).toBe('Café\n1');
    });

    it('names a file that is missing, empty or not UTF-8', () => {
      const files = [
        join(folder, 'missing.txt'),
        saved('empty.txt', '\n'),
        saved('wide.txt', Buffer.from('\uFEFFHello', 'utf16le')),
      ];
      for (const file of files) expect(() => create({ file })).toThrow(`file ${file} `);
    });

    it.each([
      [{}, 'exactly one of template and file'],
      [{ template: 'a', file: 'b' }, 'exactly one of template and file'],
      [{ template: '{{ user.name }}' }, '{{ user.name }} is no variable'],
      [{ template: 'a', temprature: 1 }, 'Did you mean temperature?'],
      [{ template: 'a', output: [TriageDto] }, 'output must be one schema'],
      [{ template: 'a', output: class Bare {} }, 'output: '],
      [undefined, 'must be an object'],
    ])('refuses the options %j', (options, message) => {
      expect(() => create(options)).toThrow(message);
    });

    it('needs a model', () => {
      expect(() => new ChainsService({}).create({ template: 'a' })).toThrow('it has no model');
    });
  });

  describe('output', () => {
    it('gives an instance of the DTO, without other fields', async () => {
      server.play('```json\n{"urgency":"high","orderId":"7","extra":1}\n```');
      const triage = await plain({ output: TriageDto }).invoke();
      expect(triage).toBeInstanceOf(TriageDto);
      expect(triage).toEqual({ urgency: 'high', orderId: 7 });
      expect(server.requests[0]!.messages[0]!.content).toContain('"enum":["low","high"]');
    });

    it('takes a Standard Schema', async () => {
      server.play('["a","b"]');
      expect(await plain({ output: z.array(z.string()) }).invoke()).toEqual(['a', 'b']);
    });

    it.each([
      ['Sorry, no.', 'not JSON'],
      ['{"urgency":"soon","orderId":7}', 'urgency'],
      ['null', 'does not fit'],
    ])('throws OutputParseError for %s, and does not ask again', async (reply, message) => {
      server.play(reply);
      const error: any = await plain({ output: TriageDto })
        .invoke()
        .catch((error) => error);
      expect(error).toBeInstanceOf(OutputParseError);
      expect(error.message).toContain(message);
      expect(server.requests).toHaveLength(1);
    });
  });

  describe('failures', () => {
    it('retries 429 and 500', async () => {
      server.play({ status: 429 }, { status: 500 }, 'At last');
      expect(await plain().invoke()).toBe('At last');
    });

    it.each([
      [500, 3],
      [400, 1],
    ])('throws ModelError for %d after %d attempts', async (status, attempts) => {
      server.play({ status });
      await expect(plain().invoke()).rejects.toBeInstanceOf(ModelError);
      expect(server.requests).toHaveLength(attempts);
    });

    it('times out', async () => {
      // Its requests may arrive late, and must not count in another test.
      const silent = await startModelServer(never);
      const result = plain({ model: silent.model, timeout: 20 }).invoke();
      await expect(result.finally(silent.close)).rejects.toMatchObject({
        name: 'ModelError',
        message: expect.stringContaining('within 20 ms'),
      });
    });

    it('aborts a call', async () => {
      const controller = new AbortController();
      server.script = () => (controller.abort('enough'), never());
      await expect(plain().invoke({}, { signal: controller.signal })).rejects.toBe('enough');
      await until(() => server.aborted === 1);
    });

    it('obeys Retry-After, and aborts that pause', async () => {
      const controller = new AbortController();
      server.play({ status: 429, headers: { 'retry-after': '200' } }, 'Too soon');
      host.logs.length = 0;
      const result = plain().invoke({}, { signal: controller.signal });
      await until(() => host.logs.length > 0);
      controller.abort('enough');
      await expect(result).rejects.toBe('enough');
      expect(server.requests).toHaveLength(1);
    });
  });

  describe('stream', () => {
    const eventsOf = (chain) => lastValueFrom(chain.stream().pipe(toArray()));

    it('gives tokens and then the whole, after a retry', async () => {
      server.play({ status: 500 }, 'Good day');
      expect(await eventsOf(plain())).toEqual([
        { type: 'token', data: { text: 'Good ' } },
        { type: 'token', data: { text: 'day' } },
        { type: 'end', data: { output: 'Good day' } },
      ]);
    });

    it('gives only the checked value when it has an output', async () => {
      server.play('{"urgency":"low","orderId":1,"extra":1}');
      expect(await eventsOf(plain({ output: TriageDto }))).toEqual([
        { type: 'end', data: { output: { urgency: 'low', orderId: 1 } } },
      ]);
    });

    it('fails when cut, rather than repeat its tokens', async () => {
      server.play({ text: 'Good', cut: true }, 'Again');
      const seen: unknown[] = [];
      const events = plain()
        .stream()
        .pipe(tap(({ data }) => seen.push(data)));
      await expect(lastValueFrom(events)).rejects.toBeInstanceOf(ModelError);
      expect([seen, server.requests.length]).toEqual([[{ text: 'Good' }], 1]);
    });

    it('gives a missing variable as its error', async () => {
      const events = create({ template: '{{ a }}' }).stream();
      await expect(firstValueFrom(events)).rejects.toThrow("variable 'a'");
    });

    it('hangs up when its subscriber leaves', async () => {
      server.script = never;
      const subscription = plain().stream().subscribe();
      await until(() => server.requests.length === 1);
      subscription.unsubscribe();
      await until(() => server.aborted === 1);
      expect(server.requests).toHaveLength(1);
    });
  });

  describe('batch', () => {
    const numbered = () => create({ template: '{{ n }}' });
    const items = (length) => Array.from({ length }, (_, n) => ({ n }));

    it.each([
      [undefined, 4],
      [2, 2],
    ])('with concurrency %s has %d calls open, and keeps the order', async (concurrency, most) => {
      const open: (() => void)[] = [];
      let peak = 0;
      server.script = ({ messages }) =>
        new Promise((resolve) => {
          peak = Math.max(
            peak,
            open.push(() => resolve(messages[0]!.content)),
          );
        });
      const results = numbered().batch(items(6), { concurrency });
      for (let left = 6; left > 0; left--) {
        await until(() => open.length >= Math.min(most, left));
        open.pop()!();
      }
      expect(await results).toEqual(
        items(6).map(({ n }) => ({ status: 'fulfilled', value: `${n}` })),
      );
      expect(peak).toBe(most);
    });

    it("keeps the others' results when some fail", async () => {
      server.script = ({ messages }) => (messages[0]!.content === '1' ? { status: 400 } : 'Fine');
      expect(await numbered().batch([{}, { n: 1 }, { n: 2 }], { concurrency: 1 })).toMatchObject([
        { status: 'rejected', reason: { name: 'TypeError' } },
        { status: 'rejected', reason: { name: 'ModelError' } },
        { status: 'fulfilled', value: 'Fine' },
      ]);
    });

    it('starts nothing more once aborted', async () => {
      const controller = new AbortController();
      server.script = (_, index) => (index === 0 ? 'Fine' : (controller.abort('enough'), never()));
      const results = await numbered().batch(items(3), {
        concurrency: 1,
        signal: controller.signal,
      });
      const aborted = { status: 'rejected', reason: 'enough' };
      expect(results).toEqual([{ status: 'fulfilled', value: 'Fine' }, aborted, aborted]);
      expect(server.requests).toHaveLength(2);
    });

    it('takes an empty list, and refuses a concurrency of 0', async () => {
      expect(await numbered().batch([])).toEqual([]);
      await expect(numbered().batch(items(1), { concurrency: 0 })).rejects.toThrow(
        'concurrency must be a whole number above 0',
      );
    });
  });

  describe('in a step', () => {
    async function triage() {
      const workflows = host.app.get(WorkflowsService);
      const { runId } = await workflows.start('triage', {}, { principal: { id: 'u', roles: [] } });
      return until(async () => {
        const run = await workflows.get(runId);
        return ['completed', 'failed'].includes(run.status) && run;
      });
    }

    it('is not called again by a replay', async () => {
      server.play('{"urgency":"low","orderId":1}');
      expect((await triage()).output).toEqual({ urgency: 'low', orderId: 1 });
      expect(server.requests).toHaveLength(1);
    });

    it('throws an error that the workflow knows by name', async () => {
      server.play('Sorry, no.');
      expect((await triage()).output).toEqual({ isUnparsed: true });
    });
  });
});
