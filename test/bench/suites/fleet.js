// BullMQ against plain polling with the same workers, and with one, two and three workers.
// The steps wait as I/O does.
import { randomBytes } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { withStage } from '../flows/stage.js';
import { interleave } from '../support/rounds.js';

const connection = process.env.BENCH_REDIS_URL ?? 'redis://127.0.0.1:6379';
const WORK = { steps: 5, stepMs: 50 };
const PLACES = 16;
const POLL_MS = 1000;

export async function run({ quick, log }) {
  const prefix = `mcp_bench_${randomBytes(6).toString('hex')}`;
  const redis = new Redis(connection, { retryStrategy: () => null });
  await redis.ping();
  try {
    return await withStage(async (stage) => {
      log(await stage.settings());
      const fleets = {};
      for (const size of [1, 2, 3])
        fleets[size] = await startFleet(stage, size, { connection, prefix: `${prefix}:${size}` });
      const rivals = { BullMQ: fleets[2], polling: await startFleet(stage, 2) };
      return [...(await scaling(fleets, quick)), ...(await againstPolling(rivals, quick))];
    });
  } finally {
    for await (const keys of redis.scanStream({ match: `${prefix}:*`, count: 1000 }))
      if (keys.length > 0) await redis.unlink(keys);
    redis.disconnect();
  }
}

async function scaling(fleets, quick) {
  const rates = Object.fromEntries(
    Object.entries(fleets).map(([size, { web }]) => [
      `fleet of ${size}`,
      () => stepsPerSecond(web, { lanes: 2 * size * PLACES, ms: quick ? 600 : 1500 }),
    ]),
  );
  await interleave(1, rates);
  const medians = await interleave(quick ? 1 : 3, rates);
  return [2, 3].map((size) => ({
    measure: `Steps per second with ${size} workers ÷ with 1, on steps that wait ${WORK.stepMs} ms`,
    ratio: medians[`fleet of ${size}`] / medians['fleet of 1'],
    medians,
    unit: 'steps/s',
  }));
}

async function againstPolling({ BullMQ, polling }, quick) {
  const compare = async (measure, unit, rounds, take) => {
    const medians = await interleave(quick ? 1 : rounds, {
      BullMQ: () => take(BullMQ),
      polling: () => take(polling),
    });
    return { measure, ratio: medians.BullMQ / medians.polling, medians, unit };
  };
  const backlog = 2 * PLACES * (quick ? 4 : 12);
  const drain = ({ web }) => stepsPerSecond(web, { lanes: backlog, count: backlog });
  const timeOfRun = async (replica) => (await replica.ask('runs', { count: 1 })).ms;
  await drain(polling);
  return [
    await compare(
      `Steps per second with BullMQ ÷ with polling, 2 workers and ${backlog} runs started at once`,
      'steps/s',
      3,
      drain,
    ),
    await compare(
      'Time of a lone run with BullMQ ÷ with polling, started on a replica that is no worker',
      'ms',
      9,
      // A start must not fall into step with the polls.
      ({ web }) => pause(Math.random() * POLL_MS).then(() => timeOfRun(web)),
    ),
    await compare('The same, started on a worker', 'ms', 5, ({ worker }) => timeOfRun(worker)),
  ];
}

/** Gives the replica that only starts runs, and one of the workers. */
async function startFleet(stage, size, fleet) {
  const { url } = await stage.database();
  const replica = (workflows) =>
    stage.child('../suites/fleet/replica.js', JSON.stringify({ url, fleet, workflows, ...WORK }));
  const [web, worker] = await Promise.all([
    replica({ worker: false }),
    ...Array.from({ length: size }, () => replica({ concurrency: PLACES })),
  ]);
  return { web, worker };
}

async function stepsPerSecond(replica, pace) {
  const took = await replica.ask('runs', pace);
  return (took.done * WORK.steps * 1000) / took.ms;
}
