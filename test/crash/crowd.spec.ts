import { beforeAll, describe, expect, it } from '@jest/globals';
import { until } from '../support/until.js';
import { SCENARIO_TIMEOUT, useCluster } from './harness/use-cluster.js';

const CROWD = 10_000;
const WARM_UP = 500;

describe('10,000 waiting runs', () => {
  const cluster = useCluster();
  let a, few, many;

  async function growBy(count) {
    const runId = await a.ask('crowd.grow', count);
    const running = () => a.ask('runs.list', { status: 'running', limit: 1 });
    await until(async () => (await running()).items.length === 0, SCENARIO_TIMEOUT);
    return { runId, ms: await a.ask('crowd.fastestRun'), heap: await a.ask('crowd.heapBytes') };
  }

  beforeAll(async () => {
    a = await cluster.boot('a', { workflows: { lease: '15s' } });
    few = await growBy(WARM_UP);
    many = await growBy(CROWD);
  }, SCENARIO_TIMEOUT);

  it('are all waiting', async () => {
    const [{ n }] = await cluster.query(`SELECT COUNT(*) n FROM mcp_runs WHERE status = 'waiting'`);
    expect(Number(n)).toBe(WARM_UP + CROWD);
  });

  // Compiled code grows a little. A promise or a timer for each run would be several times this.
  it('add no heap', () => {
    expect((many.heap - few.heap) / CROWD).toBeLessThan(100);
  });

  it('do not slow new runs', () => {
    expect(many.ms).toBeLessThan(few.ms * 3 + 5);
  });

  it('can still be woken', async () => {
    for (const { runId } of [few, many]) {
      await a.ask('runs.send', runId, 'finish', null);
      expect(await a.ended(runId)).toMatchObject({ status: 'completed', output: 'crowd' });
    }
  });
});
