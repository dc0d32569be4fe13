import { beforeAll, describe, expect, it } from '@jest/globals';
import { until } from '../support/until.js';
import { hasQueue, hasReplicas } from './harness/cluster.js';
import { SCENARIO_TIMEOUT, useCluster } from './harness/use-cluster.js';

describe('a run that is started on one replica and answered on another', () => {
  const cluster = useCluster({ processes: hasReplicas ? 2 : 1 });
  let a, b;

  beforeAll(async () => {
    a = await cluster.boot('a', { holds: true });
    // A queue would give b some of the runs that a starts.
    b = hasReplicas ? await cluster.boot('b', { workflows: { worker: !hasQueue } }) : a;
  }, SCENARIO_TIMEOUT);

  const respond = (replica, runId, by) =>
    replica.call('run_respond', { runId, name: 'subject', value: { by } });

  it('gets an event that was sent before its wait', async () => {
    const runId = await a.start('kinds', { tag: 'early', kind: 'event', hold: ['before'] });
    await a.held('early', 'before');
    await b.ask('runs.send', runId, 'subject', { n: 1 });
    await a.ask('probe.release', 'early', 'before');
    expect(await b.ended(runId)).toMatchObject({ output: { subject: { n: 1 } } });
  });

  it('takes one branch when an event races its timeout, and never loses the event', async () => {
    // The shorter timeout is kept in memory, and the longer one parks the run.
    const races = [600, 1300].flatMap((ms) =>
      [-ms, -40, -20, -10, -5, 0, 5, 10, 20, 40, 300].map(async (offset) => {
        const tag = `race ${ms} ${offset}`;
        const runId = await a.start('deadline', { tag, ms });
        const sendAt = Date.now() + ms + offset;
        await until(() => Date.now() >= sendAt);
        if (offset === 300) await until(async () => (await cluster.names(tag)).length > 0);
        await b.ask('runs.send', runId, 'paid', tag);
        await b.waiting(runId, 'finish');
        await b.ask('runs.send', runId, 'finish', null);
        const { output } = await b.ended(runId);
        expect(output.payload).toBe(tag);
        expect(await cluster.names(tag)).toEqual([output.branch]);
        return output.branch;
      }),
    );
    expect(new Set(await Promise.all(races))).toEqual(new Set(['in time', 'too late']));
  });

  it('accepts one of 20 simultaneous answers', async () => {
    const runId = await a.start('kinds', { tag: 'crowd', kind: 'input' });
    await a.waiting(runId, 'subject');
    await Promise.all([a, b].map((replica) => replica.call('run_get', { runId })));
    const names = Array.from({ length: 20 }, (_, n) => `caller ${n}`);
    const replies = await Promise.all(names.map((by, n) => respond(n % 2 ? a : b, runId, by)));
    const winners = names.filter((_, n) => !replies[n].isError);
    expect(winners).toHaveLength(1);
    expect((await b.ended(runId)).output.subject).toEqual({ by: winners[0] });
    expect(await cluster.counts('crowd')).toEqual({ first: 1, last: 1 });
  });

  it('refuses an answer and an event once it has ended', async () => {
    const runId = await a.start('kinds', { tag: 'over', kind: 'input' });
    await a.waiting(runId, 'subject');
    await a.ask('runs.cancel', runId);
    const run = await b.ended(runId);
    expect(await respond(b, runId, 'latecomer')).toMatchObject({ isError: true });
    await expect(b.ask('runs.send', runId, 'subject', 1)).rejects.toMatchObject({ status: 409 });
    expect(await b.get(runId)).toEqual({ ...run, status: 'cancelled' });
    expect(await cluster.names('over')).toEqual(['first']);
  });

  it('has its running step aborted by a cancel, and is then undone', async () => {
    const runId = await a.start('saga', { tag: 'hangs', kind: 'hangs' });
    await until(async () => (await cluster.names('hangs')).includes('hang'));
    await b.call('run_cancel', { runId });
    expect(await b.ended(runId)).toMatchObject({ status: 'cancelled', undo: 'complete' });
    expect(await cluster.names('hangs')).toEqual([
      'reserve',
      'charge',
      'hang',
      'aborted',
      'undo charge',
      'undo reserve',
    ]);
  });

  it('is one run when both replicas start it with the same key', async () => {
    const start = (replica) =>
      replica.start('kinds', { tag: 'keyed', kind: 'transaction' }, { idempotencyKey: 'once' });
    const ids = await Promise.all([a, b, a, b, a, b].map(start));
    expect(new Set(ids).size).toBe(1);
    await b.ended(ids[0]);
    expect(await cluster.counts('keyed')).toEqual({ first: 1, subject: 1, last: 1 });
  });
});
