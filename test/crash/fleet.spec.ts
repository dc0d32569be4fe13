import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { until } from '../support/until.js';
import { startRedis } from './harness/redis.js';
import { SCENARIO_TIMEOUT, useCluster } from './harness/use-cluster.js';

describe('SIGKILL of the worker that holds the one place in a fleet', () => {
  const cluster = useCluster({ processes: 2 });
  let redis;

  beforeAll(async () => {
    redis = await startRedis();
  });
  afterAll(() => redis.down());

  it(
    'gives the place back, to its own run and to the one that was queued',
    async () => {
      const fleet = { connection: redis.url, concurrency: 1, sweep: '1h' };
      const jobs = (list) => redis.call('LLEN', `mcp:replica:runs:${list}`);
      const a = await cluster.boot('a', { fleet, holds: true });
      const held = await a.start('kinds', { tag: 'held', kind: 'step', hold: ['during'] });
      await a.held('held', 'during');
      const queued = await a.start('kinds', { tag: 'queued', kind: 'step' });
      await until(() => jobs('wait'));
      await a.kill();
      expect(await jobs('active')).toBe(1);
      expect(await cluster.effects('queued')).toEqual([]);

      const b = await cluster.boot('b', { fleet });
      for (const runId of [held, queued]) expect((await b.ended(runId)).status).toBe('completed');
      expect(await cluster.counts('held')).toEqual({ first: 1, subject: 2, last: 1 });
      expect(await cluster.counts('queued')).toEqual({ first: 1, subject: 1, last: 1 });
      await until(async () => (await jobs('active')) === 0);
    },
    SCENARIO_TIMEOUT,
  );
});
