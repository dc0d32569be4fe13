// Absurd at its fastest: tasks are spawned and executed in one process, on an unpartitioned queue.
// A result is taken from a hook once it is committed, since `awaitTaskResult` sleeps 50 ms between reads.
import { readFileSync } from 'node:fs';
import { Absurd } from 'absurd-sdk';
import pg from 'pg';
import { serve } from './child.js';
import { drive, expectEqual } from './drive.js';

const [connectionString, poolSize, schemaFile] = process.argv.slice(2);
const db = new pg.Pool({ connectionString, max: Number(poolSize), idleTimeoutMillis: 0 });
await db.query(readFileSync(schemaFile, 'utf8'));

/** The runs under way, by their `from`. */
const open = new Map();
const runOf = new WeakMap();
const absurd = new Absurd({
  db,
  hooks: {
    async wrapTaskExecution(context, execute) {
      await execute().then(
        () => runOf.get(context).resolve(),
        (error) => runOf.get(context).reject(error),
      );
    },
  },
});
await absurd.createQueue();
absurd.registerTask({ name: 'count' }, async ({ from, steps }, context) => {
  const run = open.get(from);
  runOf.set(context, run);
  let total = from;
  for (let n = 0; n < steps; n++) total = await context.step(`step ${n}`, async () => total + 1);
  return (run.total = total);
});

async function count(from, steps, work) {
  const run = {};
  const committed = new Promise((resolve, reject) => Object.assign(run, { resolve, reject }));
  open.set(from, run);
  await absurd.spawn('count', { from, steps });
  await Promise.all([committed, work?.()]);
  open.delete(from);
  expectEqual(run.total, from + steps);
}

serve({
  // A lone run is claimed at once by whoever spawned it. Many are claimed in batches by a worker,
  // which is stopped afterwards, so that it does not poll during the others' turns.
  async runs({ steps, ...pace }) {
    if (pace.lanes === 1)
      return drive(pace, (from) => count(from, steps, () => absurd.workBatch()));
    const worker = await absurd.startWorker({ concurrency: pace.lanes, pollInterval: 0.001 });
    return drive(pace, (from) => count(from, steps)).finally(() => worker.close());
  },
});
