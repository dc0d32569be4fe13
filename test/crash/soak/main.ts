// Runs 1,000 workflows on three replicas under random kills, and fails if a run is lost or a
// transaction is not applied exactly once.
import { setTimeout as pause } from 'node:timers/promises';
import { Cluster, hasReplicas } from '../harness/cluster.js';
import { countByName } from '../harness/effects.js';
import { between, Fleet } from './fleet.js';

const RUNS = 1000;
const REPLICAS = 3;
const START_EVERY_MS = 60;
const LIMIT_MS = 5 * 60_000;
const TRANSACTIONS = ['debit', 'credit', 'book'];
const STEPS = ['reserve', 'label'];

if (!hasReplicas) {
  console.error(
    'Set TEST_DATABASE_URL to a PostgreSQL or MariaDB server. SQLite is for one process.',
  );
  process.exit(2);
}

const cluster = new Cluster('test/crash/soak/replica.ts');
try {
  await cluster.open();
  const figures = await soak(new Fleet(cluster, Date.now() + LIMIT_MS));
  for (const [name, value] of Object.entries(figures)) console.log(name.padEnd(26), value);
  const faults = ['lost runs', 'duplicated transactions', 'missing transactions'];
  if (faults.some((name) => figures[name] > 0)) process.exitCode = 1;
} finally {
  await cluster.close();
}

async function soak(fleet: Fleet) {
  await fleet.open(REPLICAS);
  const startedAt = Date.now();
  let isBusy = true;
  const tags = Array.from({ length: RUNS }, (_, n) => `order ${n}`);
  const orders = Promise.all(tags.map((tag, n) => order(fleet, tag, n * START_EVERY_MS)));
  const [finished] = await Promise.all([
    orders.finally(() => (isBusy = false)),
    fleet.killWhile(() => isBusy),
  ]);

  const effects = await cluster.effects();
  const counts = countByName(effects.map(({ tag, name }) => ({ name: `${tag} ${name}` })));
  const timesOf = (names) => tags.flatMap((tag) => names.map((n) => counts[`${tag} ${n}`] ?? 0));
  const repeatsOf = (names) => timesOf(names).reduce((sum, n) => sum + Math.max(n - 1, 0), 0);
  return {
    runs: RUNS,
    seconds: Math.round((Date.now() - startedAt) / 1000),
    kills: fleet.kills,
    transactions: RUNS * TRANSACTIONS.length,
    'repeated steps': repeatsOf(STEPS),
    'lost runs': finished.filter((isRight) => !isRight).length,
    'duplicated transactions': repeatsOf(TRANSACTIONS),
    'missing transactions': timesOf(TRANSACTIONS).filter((n) => n === 0).length,
  };
}

/** Plays one client, and tells whether its run completed with the right output. */
async function order(fleet: Fleet, tag, delay) {
  await pause(delay);
  const job = { tag, ms: between(1, 2000) };
  const runId = await fleet.onAny((replica) =>
    replica.start('order', job, { idempotencyKey: tag }),
  );
  await pause(between(0, 3000));
  await fleet
    .onAny((replica) => replica.ask('runs.send', runId, 'delivered', tag))
    .catch((error) => {
      // A send whose reply was lost with its replica may have ended the run already.
      if (error.status !== 409) throw error;
    });
  let run;
  do {
    await pause(2000);
    run = await fleet.onAny((replica) => replica.get(runId));
  } while (['running', 'waiting'].includes(run?.status) && fleet.hasTime);
  const isRight = run?.status === 'completed' && run.output === tag;
  if (!isRight) console.error(`${tag}: ${JSON.stringify(run)}`);
  return isRight;
}
