// Steps per second in 10-step workflows, against DBOS on the same PostgreSQL server.
import { withStage } from '../flows/stage.js';
import { interleave } from '../support/rounds.js';

const STEPS = 10;
const LOADS = [
  { lanes: 1, what: 'one run at a time', must: 2, aim: 3.5 },
  { lanes: 64, what: '64 runs at a time', must: 8, aim: 20 },
];
// Which pool suits DBOS depends on the machine, so it has both and is judged by the better.
const DBOS_POOLS = [10, 32];

export function run({ quick, log }) {
  return withStage(async (stage) => {
    log(await stage.settings());
    const children = { ours: await stage.child('ours.js', (await stage.database()).url) };
    for (const size of DBOS_POOLS) {
      const { url } = await stage.database();
      children[`DBOS with ${size} connections`] = await stage.child('dbos.js', url, String(size));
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
    for (const { lanes, what, must, aim } of LOADS) {
      const medians = await interleave(quick ? 3 : 5, rates(lanes, quick ? 500 : 800));
      const { ours, ...theirs } = medians;
      rows.push({
        measure: `Our steps per second ÷ DBOS's, ${what}`,
        ratio: ours / Math.max(...Object.values(theirs)),
        must: ['>=', must],
        aim,
        medians,
        unit: 'steps/s',
      });
    }
    return rows;
  });
}
