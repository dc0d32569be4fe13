// Whether cost grows with the length of a run, with ended runs, or with waiting ones.
import { setTimeout as pause } from 'node:timers/promises';
import { withStage } from '../flows/stage.js';
import { interleave } from '../support/rounds.js';

const CLAIMS = 100;
const written = (count) => count.toLocaleString('en-US');

export async function run({ quick, log }) {
  log(await withStage((stage) => stage.settings()));
  const rows = [];
  for (const measure of [longRuns, claims, idling])
    rows.push(await withStage((stage) => measure(stage, quick)));
  return rows;
}

async function longRuns(stage, quick) {
  const app = await stage.child('ours.js', (await stage.database()).url);
  const perStep = (steps) => async () => {
    const { ms, done } = await app.ask('runs', { steps, count: 1000 / steps });
    return (ms * 1000) / (done * steps);
  };
  const contenders = { '1,000 steps': perStep(1000), '100 steps': perStep(100) };
  await interleave(1, contenders);
  const medians = await interleave(quick ? 3 : 5, contenders);
  return row('Time per step at 1,000 steps a run ÷ at 100', medians, 'µs', ['<=', 1.5]);
}

async function claims(stage, quick) {
  const rounds = 7;
  const sizes = [quick ? 100_000 : 1_000_000, 1000];
  const contenders = {};
  for (const ended of sizes) {
    const database = await stage.database();
    const claimer = await stage.child('claimer.js', database.url);
    await seed(database, ended, (rounds + 1) * CLAIMS);
    contenders[`${written(ended)} ended`] = async () =>
      ((await claimer.ask('claims', CLAIMS)).ms * 1000) / CLAIMS;
  }
  await interleave(1, contenders);
  const measure = `Time to claim a run with ${written(sizes[0])} ended runs ÷ with 1,000`;
  return row(measure, await interleave(rounds, contenders), 'µs', ['<=', 1.5]);
}

/** Stores runs that have ended, and after them some that are due. */
async function seed(database, ended, due) {
  await database.query(
    `INSERT INTO mcp_runs (id, workflow, version, status, principal, principal_id, depth, input,
       signals, cancel_requested, takeovers, created_at, ended_at, due_at)
     SELECT '00000000-0000-7000-8000-' || lpad(n::text, 12, '0'), 'wf_count', 1,
       CASE WHEN n <= $1 THEN 'completed' ELSE 'running' END,
       '{"id":"clerk-1","roles":[],"scopes":[]}', 'clerk-1', 0, '{}', 0, 0, 0, n,
       CASE WHEN n <= $1 THEN n END, CASE WHEN n > $1 THEN n END
     FROM generate_series(1, $2::integer) AS n`,
    [ended, ended + due],
  );
  await database.query('ANALYZE mcp_runs');
}

async function idling(stage, quick) {
  const waiting = quick ? 1000 : 10_000;
  const apps = {};
  for (const count of [waiting, 0]) {
    const database = await stage.database();
    const app = await stage.child('ours.js', database.url);
    await app.ask('runs', { steps: 10, lanes: 64, count: 256 });
    await app.ask('park', count);
    await untilWaiting(database, count);
    await app.ask('heap');
    apps[`${written(count)} waiting`] = app;
  }
  // They are idle, so they can be measured side by side.
  const idleCpu = async ([name, app]) => {
    const cpu = async () => {
      const { cpuMs, ms } = await app.ask('idle', 1000);
      return (cpuMs * 1000) / ms;
    };
    return Object.entries(await interleave(quick ? 3 : 7, { [name]: cpu }))[0];
  };
  const medians = Object.fromEntries(await Promise.all(Object.entries(apps).map(idleCpu)));
  return row(`Idle CPU with ${written(waiting)} waiting runs ÷ with none`, medians, 'ms/s');
}

async function untilWaiting(database, count) {
  const deadline = Date.now() + 120_000;
  for (;;) {
    const [{ parked }] = await database.query(
      `SELECT count(*)::integer AS parked FROM mcp_runs WHERE status = 'waiting'`,
    );
    if (parked === count) return;
    if (Date.now() > deadline) throw new Error(`Only ${parked} of ${count} runs came to wait.`);
    await pause(100);
  }
}

function row(measure, medians, unit, must) {
  const [large, small] = Object.values(medians);
  return { measure, ratio: large / small, must, medians, unit };
}
