import { beforeAll, describe, expect, it } from '@jest/globals';
import { until } from '../support/until.js';
import { SCENARIO_TIMEOUT, useCluster } from './harness/use-cluster.js';

const CROWD = 10_000;
const FEW = 200;
// Until about here the heap grows by a megabyte of compiled code, however many runs follow.
const WARM = 2500;

describe('10,000 waiting runs', () => {
  const cluster = useCluster();
  let a, few, warm, many;

  async function growBy(count) {
    const runId = await a.ask('crowd.grow', count);
    const running = () => a.ask('runs.list', { status: 'running', limit: 1 });
    await until(async () => (await running()).items.length === 0, SCENARIO_TIMEOUT);
    return {
      runId,
      statements: await a.ask('crowd.statementsPerRun'),
      heap: await a.ask('crowd.heapBytes'),
    };
  }

  beforeAll(async () => {
    a = await cluster.boot('a', { workflows: { lease: '15s' } });
    few = await growBy(FEW);
    warm = await growBy(WARM - FEW);
    many = await growBy(CROWD - WARM);
  }, SCENARIO_TIMEOUT);

  it('are all waiting', async () => {
    const [{ n }] = await cluster.query(`SELECT COUNT(*) n FROM mcp_runs WHERE status = 'waiting'`);
    expect(Number(n)).toBe(CROWD);
  });

  it('add no heap', () => {
    const bytesPerRun = (many.heap - warm.heap) / (CROWD - WARM);
    expect(bytesPerRun).toBeLessThan(128);
  });

  it("add no statement to a new run, and are out of every claim's way", async () => {
    expect(few.statements).toBeGreaterThan(0);
    expect(many.statements).toBeLessThanOrEqual(few.statements);
    const [{ n }] = await cluster.query(
      `SELECT COUNT(*) n FROM mcp_runs WHERE due_at < ${Date.now() + 3_600_000}`,
    );
    expect(Number(n)).toBe(0);
  });

  it('can still be woken', async () => {
    for (const { runId } of [few, many]) {
      await a.ask('runs.send', runId, 'finish', null);
      expect(await a.ended(runId)).toMatchObject({ status: 'completed', output: 'crowd' });
    }
  });
});
