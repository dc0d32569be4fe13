import { describe, expect, it, jest } from '@jest/globals';
import { until } from '../../support/until.js';
import { forever, gate, useStorage } from './harness.js';

const storage = useStorage();

describe('ownership', () => {
  it('silences a stale owner after a takeover', async () => {
    const slow = gate();
    const noticed = jest.fn();
    const old = storage.replica(async (wf) => {
      await wf.step('first', () => 'old');
      await wf.step('second', () => slow.opened).finally(noticed);
    });
    const runId = await old.start();
    await until(async () => (await old.engine.runs.get(runId)).steps.length === 2);
    await storage.expireLeases();
    const next = storage.replica(async (wf) => [
      await wf.step('first', () => 'new'),
      await wf.step('second', () => 'new', { report: true }),
    ]);
    const ended = await next.settled(runId);
    expect(ended.output).toEqual(['old', 'new']);

    slow.open('old');
    await until(() => old.logs.some(({ message }) => message.includes('was lost')));
    expect(await old.settled(runId)).toEqual(ended);
    expect(noticed).not.toHaveBeenCalled();
  });

  it.each([
    ['fail', () => Promise.reject(new Error('down'))],
    ['hang', forever],
    ['are refused', async () => [false]],
  ])('aborts the step in flight when heartbeats %s', async (_, renew) => {
    const aborted = gate();
    const noticed = jest.fn();
    const old = storage.replica(
      (wf) =>
        wf
          .step('slow', ({ signal }) => {
            signal.addEventListener('abort', aborted.open);
            old.store.claim = async () => [];
            return aborted.opened.then(() => signal.throwIfAborted());
          })
          .finally(noticed),
      { lease: 300 },
    );
    old.store.renew = renew;
    const runId = await old.start();
    await aborted.opened;
    const next = storage.replica((wf) => wf.step('slow', () => 'new'), { lease: 900 });
    expect((await next.settled(runId)).output).toBe('new');
    expect(noticed).not.toHaveBeenCalled();
  });

  it('keeps a run through a step that outlasts the lease', async () => {
    const slow = gate();
    const work = jest.fn(() => slow.opened);
    const [one] = [1, 2].map(() => storage.replica((wf) => wf.step('a', work), { lease: 1200 }));
    const renew = jest.spyOn(one.store, 'renew');
    const runId = await one.start();
    await until(() => renew.mock.calls.length >= 5);
    slow.open();
    expect((await one.settled(runId)).status).toBe('completed');
    expect(work).toHaveBeenCalledTimes(1);
  });

  it.each(['before', 'after'])('repeats writes that fail %s their commit', async (when) => {
    const work = jest.fn(() => 1);
    const { run, store } = storage.replica(async (wf) => (await wf.step('a', work)) + 1);
    for (const method of ['create', 'checkpoint', 'end']) {
      const write = store[method].bind(store);
      jest.spyOn(store, method).mockImplementationOnce(async (...args) => {
        if (when === 'after') await write(...args);
        throw new Error('Connection lost');
      });
    }
    expect(await run()).toMatchObject({ status: 'completed', output: 2, steps: [{ name: 'a' }] });
    expect(work).toHaveBeenCalledTimes(1);
  });

  it('holds a parallel step back until those that completed before it are committed', async () => {
    const { run, store } = storage.replica((wf) =>
      Promise.race([wf.step('a', () => 'a'), wf.step('b', () => 'b')]),
    );
    jest.spyOn(store, 'checkpoint').mockRejectedValueOnce(new Error('Connection lost'));
    expect((await run()).output).toBe('a');
  });

  it('executes no more runs at once than its concurrency, and all of them in the end', async () => {
    const full = gate();
    let [active, most] = [0, 0];
    const { start, settled } = storage.replica(
      async (wf) => {
        most = Math.max(most, ++active);
        await wf.step('a', () => full.opened);
        active--;
      },
      { concurrency: 3 },
    );
    const ids = await Promise.all(Array.from({ length: 20 }, () => start()));
    full.open();
    const runs = await Promise.all(ids.map(settled));
    expect(runs.map(({ status }: any) => status)).toEqual(Array(20).fill('completed'));
    expect(most).toBe(3);
  });

  it('leaves the runs of a web-only replica to a worker, at their own version', async () => {
    const web = storage.replica(async () => 'web', { worker: false, version: 2 });
    const runId = await web.start();
    const older = storage.replica(async () => 'older', { version: 1 });
    await older.run();
    storage.replica(async (wf) => wf.version, { version: 3 });
    expect((await web.settled(runId)).output).toBe(2);
  });

  it('stops by finishing the step in flight, beginning no other, and releasing', async () => {
    const slow = gate();
    const workflow = (mark) => async (wf) => [
      await wf.step('a', () => slow.opened.then(() => mark)),
      await wf.step('b', () => mark),
    ];
    const one = storage.replica(workflow('one'));
    const runId = await one.start();
    const waiting = one.settled(runId);
    const racing = one.start();
    const stopping = one.engine.stop({ grace: 20_000 });
    slow.open();
    await stopping;
    expect((await waiting).status).toBe('running');
    const two = storage.replica(workflow('two'));
    expect((await two.settled(runId)).output).toEqual(['one', 'two']);
    expect((await two.settled(await racing)).output).toEqual(['two', 'two']);
  });
});
