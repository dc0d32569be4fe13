import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { until } from '../support/until.js';
import { LEASE } from './harness/cluster.js';
import { startProxy } from './harness/proxy.js';
import { describeOnServer, SCENARIO_TIMEOUT, useCluster } from './harness/use-cluster.js';

const LOSSES = ['request', 'reply'];
const ONCE = { first: 1, subject: 1, last: 1 };

describeOnServer('a replica whose connections are cut', () => {
  const cluster = useCluster();
  let proxy, a;

  beforeAll(async () => {
    proxy = await startProxy(cluster.url);
    a = await cluster.boot('a', { url: proxy.url, holds: true });
  }, SCENARIO_TIMEOUT);
  afterAll(() => proxy?.close());

  // A read of the test's may itself be handed a connection that has just been cut.
  const ended = (runId) => a.ended(runId).catch(() => a.ended(runId));

  async function expectOnceDespite(tag, kind, texts, lost) {
    const wasCut = proxy.cutAt(texts, lost);
    const runId = await a.start('kinds', { tag, kind });
    await until(wasCut);
    expect(await ended(runId)).toMatchObject({ status: 'completed' });
    expect(await cluster.counts(tag)).toEqual(ONCE);
  }

  it.each(LOSSES)("applies a transaction once when its COMMIT's %s is lost", (lost) =>
    expectOnceDespite(`commit ${lost}`, 'transaction', ['effects', 'COMMIT'], lost),
  );

  it.each(LOSSES)("repeats no step when a checkpoint's %s is lost", (lost) =>
    expectOnceDespite(`step ${lost}`, 'step', [`subject of step ${lost}`], lost),
  );

  it.each(LOSSES)("keeps a writing tool's result when its checkpoint's %s is lost", (lost) =>
    expectOnceDespite(`tool ${lost}`, 'writingTool', [`subject of tool ${lost}`], lost),
  );

  it.each(LOSSES)("ends a run when its end's %s is lost", (lost) =>
    expectOnceDespite(`end ${lost}`, 'step', [`end of end ${lost}`], lost),
  );

  /** Holds runs before, during and after a step and a transaction, around `disrupt`. */
  async function runThrough(name, disrupt) {
    const jobs = ['step', 'transaction'].flatMap((kind) =>
      ['before', 'during', 'after'].map((at) => ({
        tag: `${name} ${at} ${kind}`,
        kind,
        hold: [at],
      })),
    );
    const ids = await Promise.all(jobs.map((job) => a.start('kinds', job)));
    for (const { tag, hold } of jobs) await a.held(tag, hold[0]);
    await disrupt(() => a.ask('probe.releaseAll'));
    for (const runId of ids) expect(await ended(runId)).toMatchObject({ status: 'completed' });
    await a.ask('probe.holdAgain');
    return jobs;
  }

  it('finishes every run, repeating nothing, when all connections are cut mid-run', async () => {
    const jobs = await runThrough('cut', async (release) => {
      proxy.cut();
      await release();
    });
    for (const { tag } of jobs) expect([tag, await cluster.counts(tag)]).toEqual([tag, ONCE]);
  });

  it('finishes every run after an outage of twice the lease', async () => {
    const jobs = await runThrough('outage', async (release) => {
      proxy.down();
      const endsAt = Date.now() + 2 * LEASE;
      await release();
      await until(() => Date.now() > endsAt);
      proxy.up();
    });
    // A step that acted during the outage could not be recorded, so it may run again.
    const atLeastOnce = expect.any(Number);
    for (const { tag, kind, hold } of jobs) {
      const unrecorded = hold[0] === 'after' ? 'last' : kind === 'step' ? 'subject' : undefined;
      const counts = { ...ONCE, ...(unrecorded && { [unrecorded]: atLeastOnce }) };
      expect([tag, await cluster.counts(tag)]).toEqual([tag, counts]);
    }
  });
});
