import { beforeAll, describe, expect, it } from '@jest/globals';
import { until } from '../support/until.js';
import { SCENARIO_TIMEOUT, useCluster } from './harness/use-cluster.js';

// No run could be resumed within these tests unless its lease was released.
const workflows = { lease: '10m', shutdownTimeout: '1500ms', wait: '10m' };

describe('SIGTERM', () => {
  const cluster = useCluster({ processes: 2 });
  const ids: any = {};
  let b, exitCode, reply;

  beforeAll(async () => {
    const a = await cluster.boot('a', { holds: true, workflows });
    ids.sleeping = await a.start('kinds', { tag: 'sleeping', kind: 'sleep', ms: 3_600_000 });
    ids.stuck = await a.start('kinds', { tag: 'stuck', kind: 'step', hold: ['during'] });
    ids.slow = await a.start('kinds', { tag: 'slow', kind: 'step', hold: ['during'] });
    const call = a.call('wf_kinds', { tag: 'called', kind: 'step', hold: ['during'] });
    const answered = call.catch((error) => error);
    await a.waiting(ids.sleeping);
    for (const tag of ['stuck', 'slow', 'called']) await a.held(tag, 'during');

    const stopped = a.stop();
    await until(() => a.ask('replica.isStopping'));
    await a.ask('probe.release', 'slow', 'during');
    reply = await answered;
    exitCode = await stopped;
    b = await cluster.boot('b', { workflows });
  }, SCENARIO_TIMEOUT);

  it('leaves no handle that keeps the process alive', () => {
    expect(exitCode).toBe(0);
  });

  it('records a step that finishes in time, and leaves the next to another process', async () => {
    expect((await b.ended(ids.slow)).output).toMatchObject({
      subject: 'subject of slow by a',
      last: 'last of slow by b',
    });
    expect(await cluster.counts('slow')).toEqual({ first: 1, subject: 1, last: 1 });
  });

  it('hands over a step that outlasts the deadline', async () => {
    expect((await b.ended(ids.stuck)).output).toMatchObject({ subject: 'subject of stuck by b' });
    expect(await cluster.counts('stuck')).toEqual({ first: 1, subject: 2, last: 1 });
  });

  it('answers a call that was waiting with its run, which then finishes', async () => {
    expect(reply).toMatchObject({ structuredContent: { status: 'running' } });
    expect(await b.ended(reply.structuredContent.runId)).toMatchObject({ status: 'completed' });
  });

  it('leaves a sleeping run asleep', async () => {
    expect(await b.get(ids.sleeping)).toMatchObject({ waitingFor: [{ kind: 'sleep' }] });
  });
});
