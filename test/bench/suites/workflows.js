// Steps per second in 10-step workflows, against DBOS and Absurd on the same PostgreSQL server.
import { withStage } from '../flows/stage.js';
import { interleave } from '../support/rounds.js';

const STEPS = 10;
const LOADS = [
  { lanes: 1, what: 'one run at a time' },
  { lanes: 64, what: '64 runs at a time' },
];
// Absurd's SQL is not in its npm package.
const absurdSchema = process.env.BENCH_ABSURD_SCHEMA;
const PEERS = [
  { name: 'DBOS', file: 'dbos.js', args: [], must: { 1: 2.5, 64: 16 }, aim: { 1: 3.5, 64: 25 } },
  {
    name: 'Absurd',
    file: 'absurd.js',
    args: [absurdSchema],
    must: { 1: 1.2, 64: 4 },
    aim: { 1: 2, 64: 10 },
  },
];
// Which pool suits a peer depends on the machine, so it has both and is judged by the better.
const POOLS = [10, 32];

export function run({ quick, log }) {
  if (!absurdSchema) {
    log(
      "THE ROWS FOR ABSURD ARE SKIPPED. Set BENCH_ABSURD_SCHEMA to the path of sql/absurd.sql from Absurd's repository.",
    );
  }
  const peers = PEERS.filter(({ name }) => name !== 'Absurd' || absurdSchema);
  const labelsOf = ({ name }) => POOLS.map((size) => `${name} with ${size} connections`);

  return withStage(async (stage) => {
    log(await stage.settings());
    const start = async (file, ...args) => stage.child(file, (await stage.database()).url, ...args);
    const children = { ours: await start('ours.js') };
    for (const peer of peers) {
      for (const [index, label] of labelsOf(peer).entries())
        children[label] = await start(peer.file, String(POOLS[index]), ...peer.args);
    }
    const rates = (lanes, ms) =>
      Object.fromEntries(
        Object.entries(children).map(([name, child]) => [
          name,
          async () => {
            const took = await child.ask('runs', { steps: STEPS, lanes, ms });
            return (took.done * STEPS * 1000) / took.ms;
          },
        ]),
      );

    await interleave(1, rates(64, quick ? 3000 : 7000));
    const rows = [];
    for (const { lanes, what } of LOADS) {
      const medians = await interleave(quick ? 3 : 5, rates(lanes, quick ? 500 : 800));
      for (const peer of peers) {
        const theirs = Object.fromEntries(labelsOf(peer).map((label) => [label, medians[label]]));
        rows.push({
          measure: `Our steps per second ÷ ${peer.name}'s, ${what}`,
          ratio: medians.ours / Math.max(...Object.values(theirs)),
          must: ['>=', peer.must[lanes]],
          aim: peer.aim[lanes],
          medians: { ours: medians.ours, ...theirs },
          unit: 'steps/s',
        });
      }
    }
    return rows;
  });
}
