import { withStage } from '../flows/stage.js';
import { interleave } from '../support/rounds.js';
import { toolCall } from './calls/requests.js';
import { withServers } from './calls/servers.js';

const PLAN = { count: 1000, connections: 32 };

/** Calls per second with the audit log on PostgreSQL, against the same without it. */
export function run({ quick, log }) {
  return withStage(async (stage) => {
    log(await stage.settings());
    const databases = {};
    const wanted = {};
    for (const name of ['off', 'reading', 'writing']) {
      databases[name] = await stage.database();
      const options = { audit: name !== 'off', readOnly: name !== 'writing' };
      wanted[name] = {
        contender: 'ours',
        tools: 100,
        databaseUrl: databases[name].url,
        ...options,
      };
    }
    const [warmUp, rounds] = quick ? [5, 5] : [20, 25];
    const { off, reading, writing } = await withServers(wanted, async (servers) => {
      const contenders = Object.fromEntries(
        Object.entries(servers).map(([name, server]) => [
          name,
          () => server.requestsPerSecond(toolCall('2025'), PLAN),
        ]),
      );
      await interleave(warmUp, contenders);
      return interleave(rounds, contenders);
    });
    for (const name of ['reading', 'writing'])
      await expectRows(databases[name], (warmUp + rounds) * PLAN.count);
    return [
      { ...rowOf('read-only', reading, off), must: ['>=', 0.9], aim: 0.97 },
      rowOf('writing', writing, off),
    ];
  });
}

async function expectRows(database, calls) {
  const [{ count }] = await database.query("SELECT count(*) FROM mcp_audit WHERE outcome = 'ok'");
  if (Number(count) !== calls) throw new Error(`${calls} calls left ${count} audit rows.`);
}

function rowOf(kind, audited, off) {
  return {
    measure: `Calls per second with audit ÷ without (${kind} tool)`,
    ratio: audited / off,
    medians: { with: audited, without: off },
    unit: 'calls/s',
  };
}
