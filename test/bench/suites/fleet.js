// Steps per second with one, two and three BullMQ workers, on steps that wait as I/O does.
import { randomBytes } from 'node:crypto';
import { Redis } from 'ioredis';
import { withStage } from '../flows/stage.js';
import { interleave } from '../support/rounds.js';

const connection = process.env.BENCH_REDIS_URL ?? 'redis://127.0.0.1:6379';
const WORK = { steps: 5, stepMs: 50 };
const PLACES = 16;

export async function run({ quick, log }) {
  const prefix = `mcp_bench_${randomBytes(6).toString('hex')}`;
  const redis = new Redis(connection, { retryStrategy: () => null });
  await redis.ping();
  try {
    return await withStage(async (stage) => {
      log(await stage.settings());
      const fleets = {};
      for (const size of [1, 2, 3])
        fleets[`fleet of ${size}`] = await startFleet(stage, `${prefix}:${size}`, size, quick);
      await interleave(1, fleets);
      const medians = await interleave(quick ? 1 : 3, fleets);
      return [2, 3].map((size) => ({
        measure: `Steps per second with ${size} workers ÷ with 1, on steps that wait ${WORK.stepMs} ms`,
        ratio: medians[`fleet of ${size}`] / medians['fleet of 1'],
        medians,
        unit: 'steps/s',
      }));
    });
  } finally {
    for await (const keys of redis.scanStream({ match: `${prefix}:*`, count: 1000 }))
      if (keys.length > 0) await redis.unlink(keys);
    redis.disconnect();
  }
}

async function startFleet(stage, prefix, size, quick) {
  const { url } = await stage.database();
  const replica = (workflows) =>
    stage.child(
      '../suites/fleet/replica.js',
      JSON.stringify({ url, fleet: { connection, prefix }, workflows, ...WORK }),
    );
  const [web] = await Promise.all([
    replica({ worker: false }),
    ...Array.from({ length: size }, () => replica({ concurrency: PLACES })),
  ]);
  return async () => {
    const took = await web.ask('runs', { lanes: 2 * size * PLACES, ms: quick ? 600 : 1500 });
    return (took.done * WORK.steps * 1000) / took.ms;
  };
}
