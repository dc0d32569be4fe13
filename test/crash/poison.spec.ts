import { beforeAll, describe, expect, it } from '@jest/globals';
import { SCENARIO_TIMEOUT, useCluster } from './harness/use-cluster.js';

const TAKEOVERS = 10;
const workflows = { lease: 500 };

describe('a run that keeps killing its process', () => {
  const cluster = useCluster({ processes: 2 });
  let poison, innocent;

  beforeAll(async () => {
    const first = await cluster.boot('first', { holds: true, workflows });
    const ids: string[] = [];
    for (const tag of ['poison', 'innocent']) {
      ids.push(await first.start(tag, { tag, hold: ['during'] }));
      await first.held(tag, 'during');
    }
    await first.kill();

    for (let n = 1; !poison && n <= TAKEOVERS + 3; n++) {
      if (n < TAKEOVERS) cluster.preload(3);
      try {
        const replica = await cluster.boot(`replica ${n}`, { workflows });
        [poison, innocent] = await Promise.all(ids.map((runId) => replica.ended(runId)));
      } catch (error: any) {
        if (!error.message.includes('The process has ended')) throw error;
      }
    }
  }, SCENARIO_TIMEOUT);

  it(`fails after ${TAKEOVERS} takeovers`, async () => {
    expect(poison).toMatchObject({ status: 'failed', error: { code: 'too_many_takeovers' } });
    const { explode } = await cluster.counts('poison');
    expect(explode).toBeGreaterThanOrEqual(TAKEOVERS);
    expect(explode).toBeLessThanOrEqual(TAKEOVERS + 1);
  });

  it('does not take the run beside it down too', async () => {
    expect(innocent).toMatchObject({ status: 'completed' });
    expect(await cluster.counts('innocent')).toEqual({ last: 1 });
  });
});
