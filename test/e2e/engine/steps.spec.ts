import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as pause } from 'node:timers/promises';
import { describe, expect, it, jest } from '@jest/globals';
import { until } from '../../support/until.js';
import { clerk, forever, gate, useStorage } from './harness.js';

const storage = useStorage();

describe('a run', () => {
  it('records its steps, and shows only the results that are reported', async () => {
    const { run, engine } = storage.replica(async (wf, input) => {
      const price = await wf.step('price', ({ attempt }) => input.count * 5 * attempt);
      await wf.step('label', async () => ({ at: new Date(7) }), { report: true });
      return { price, by: wf.principal.id, version: wf.version, runId: wf.runId };
    });
    const snapshot = await run({ count: 2 });
    const times = { startedAt: expect.any(Number), endedAt: expect.any(Number) };
    expect(snapshot).toEqual({
      waits: [],
      runId: snapshot.runId,
      workflow: 'job',
      version: 1,
      principal: clerk,
      status: 'completed',
      input: { count: 2 },
      output: { price: 10, by: clerk.id, version: 1, runId: snapshot.runId },
      steps: [
        { name: 'price', kind: 'step', status: 'completed', attempts: 1, ...times },
        {
          name: 'label',
          kind: 'step',
          status: 'completed',
          attempts: 1,
          result: { at: new Date(7) },
          ...times,
        },
      ],
      createdAt: expect.any(Number),
      endedAt: expect.any(Number),
    });
    expect(await engine.runs.get(snapshot.runId)).toEqual(snapshot);
  });

  it('costs one statement per step, one to start and one to end', async () => {
    const { run, database } = storage.replica(async (wf) => {
      for (let n = 0; n < 10; n++) await wf.step(`s${n}`, () => n);
    });
    const [query, execute] = [jest.spyOn(database, 'query'), jest.spyOn(database, 'execute')];
    expect((await run()).status).toBe('completed');
    expect(execute).toHaveBeenCalledTimes(12);
    const reads = query.mock.calls.map(([statement]: any) => statement.compile(() => '?').text);
    // The polls, and the sweeps for held runs, events and free places, are not the run's.
    expect(
      reads.filter((text) => !/due_at <=|step\.inbox =|mcp_outbox|mcp_queues/.test(text)),
    ).toEqual([]);
  });

  it("does not see its starter's AsyncLocalStorage", async () => {
    const request = new AsyncLocalStorage();
    const { run } = storage.replica(async (wf) => [
      request.getStore() ?? 'none',
      await wf.step('a', () => request.getStore() ?? 'none'),
      request.getStore() ?? 'none',
    ]);
    expect((await request.run('secret', run)).output).toEqual(['none', 'none', 'none']);
  });

  it('does not see the AsyncLocalStorage of the run whose place it takes', async () => {
    const local = new AsyncLocalStorage();
    const { run } = storage.replica(
      async (wf) => {
        const seen = local.getStore() ?? 'none';
        void local.run(wf.runId, () => wf.step('a', () => 1));
        return seen;
      },
      { concurrency: 1 },
    );
    const runs = await Promise.all([run(), run(), run()]);
    expect(runs.map(({ output }) => output)).toEqual(['none', 'none', 'none']);
  });

  it('masks an internal error and logs it once, but shows a public one', async () => {
    const { run, logs } = storage.replica((wf, { status }) =>
      wf.step('pay', () => Promise.reject(Object.assign(new Error('card 42'), { status }))),
    );
    const masked = await run({ status: 500 });
    const message = expect.stringContaining(masked.runId);
    expect(masked.error).toEqual({ code: 'step_failed', step: 'pay', message });
    expect(JSON.stringify(masked)).not.toContain('card 42');
    expect((await run({ status: 404 })).error.message).toBe('card 42');
    expect(logs.map(({ error }) => error.message)).toEqual(['card 42']);
  });

  it.each([null, 'text', Object.create(null), new Error('\0\ud800')])(
    'fails when a step throws %p',
    async (thrown) => {
      const { run } = storage.replica((wf) => wf.step('a', () => Promise.reject(thrown)));
      expect((await run()).error).toMatchObject({ code: 'step_failed', step: 'a' });
    },
  );

  it.each([
    ['duplicate_step', /'a' is used twice/, (wf) => wf.step('a', () => 2).catch(() => {})],
    ['invalid_step', /1 to 200 characters/, (wf) => wf.step('', () => 1)],
    ['invalid_step', /must be a function/, (wf) => wf.step('b', Promise.resolve())],
    ['invalid_step', /no option 'retries'/, (wf) => wf.step('b', () => 1, { retries: 2 })],
    ['invalid_value', /step 'b'.*limit/, (wf) => wf.step('b', () => 'x'.repeat(100_001))],
    ['invalid_value', /workflow's result.*limit/, () => 'x'.repeat(100_001)],
    ['workflow_failed', /internal error/, () => Promise.reject(new Error('secret'))],
  ])('fails with %s: %s', async (code, message, misuse: any) => {
    const { run } = storage.replica(async (wf) => {
      await wf.step('a', () => 1);
      return misuse(wf);
    });
    expect(await run()).toMatchObject({
      status: 'failed',
      error: { code, message: expect.stringMatching(message) },
    });
  });

  it('records the steps in flight before it fails, and begins no more', async () => {
    const slow = gate();
    const late = jest.fn();
    const { start, settled, engine } = storage.replica((wf) =>
      Promise.all([
        wf.step('slow', () => slow.opened).then(() => wf.step('late', late)),
        wf.step('bad', () => Promise.reject(new Error('no'))),
      ]),
    );
    const runId = await start();
    await until(async () => (await engine.runs.get(runId)).steps[0]?.status === 'failed');
    slow.open();
    const { steps, error } = await settled(runId);
    expect(steps.map(({ name, status }) => `${name} ${status}`)).toEqual([
      'bad failed',
      'slow completed',
    ]);
    expect(error.step).toBe('bad');
    expect(late).not.toHaveBeenCalled();
  });

  it("does not spend a step's timeout on the write that marks it as begun", async () => {
    const { run, store } = storage.replica((wf) =>
      wf.step('pay', () => 'paid', { atMostOnce: true, timeout: 200 }),
    );
    const checkpoint = store.checkpoint.bind(store);
    const isMark = ({ status }) => status === 'running';
    store.checkpoint = (fence, step, ...rest) =>
      pause(isMark(step) ? 300 : 0).then(() => checkpoint(fence, step, ...rest));
    expect(await run()).toMatchObject({ status: 'completed', output: 'paid' });
  });

  it('is given as it stands at the timeout or the signal', async () => {
    const { start, engine } = storage.replica((wf) => wf.step('slow', forever));
    const runId = await start();
    const running = { status: 'running', steps: [{ name: 'slow', status: 'running' }] };
    expect(await engine.runs.settled(runId, { timeout: 5 })).toMatchObject(running);
    const caller = new AbortController();
    const waiting = engine.runs.settled(runId, { timeout: 1e12, signal: caller.signal });
    caller.abort();
    expect(await waiting).toMatchObject(running);
  });

  it.each(['', '\0', "' OR 1=1", '😀'.repeat(999), '00000000-0000-7000-8000-000000000000'])(
    'is not found by other text (%#)',
    async (runId) => {
      const { engine, settled } = storage.replica(forever);
      expect(await engine.runs.get(runId)).toBeUndefined();
      await expect(settled(runId)).rejects.toMatchObject({ code: 'unknown_run' });
    },
  );
});

describe('an idempotency key', () => {
  it('starts one run, however many replicas are asked at once', async () => {
    const work = jest.fn();
    const replicas = [1, 2].map(() => storage.replica((wf) => wf.step('a', work)));
    const request = { workflow: 'job', principal: clerk, idempotencyKey: 'k' };
    const starts = await Promise.all(
      Array.from({ length: 20 }, (_, n) =>
        replicas[n % 2].engine.start({
          ...request,
          input: n % 3 ? { a: 1, b: 2 } : { b: 2, a: 1 },
        }),
      ),
    );
    expect(new Set(starts.map(({ runId }) => runId)).size).toBe(1);
    expect(starts.filter(({ created }) => created)).toHaveLength(1);
    await replicas[0].settled(starts[0].runId);
    expect(work).toHaveBeenCalledTimes(1);
  });

  it('belongs to its principal and tenant, and refuses other input', async () => {
    const { start } = storage.replica(async () => {});
    const principals = [clerk, { ...clerk, id: 'clerk-2' }, { ...clerk, tenant: 'north' }];
    const ids = principals.map((principal) => start(1, { principal, idempotencyKey: 'k' }));
    expect(new Set(await Promise.all(ids)).size).toBe(3);
    await expect(start(2, { idempotencyKey: 'k' })).rejects.toMatchObject({
      code: 'idempotency_conflict',
    });
  });
});

describe("a step's context", () => {
  it('keeps its key and its signal when it is spread', async () => {
    const seen: any[] = [];
    const { start, settled } = storage.replica((wf) =>
      wf.step('a', (context) => void seen.push(context, { ...context })),
    );
    await settled(await start(1));
    const [context, copy] = seen;
    expect(copy.idempotencyKey).toMatch(/^[\da-f]{32}$/);
    expect(copy.idempotencyKey).toBe(context.idempotencyKey);
    expect(copy.signal).toBeInstanceOf(AbortSignal);
    expect(copy.signal).toBe(context.signal);
  });
});
