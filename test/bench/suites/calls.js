import { interleave } from '../support/rounds.js';
import { ERAS, restCall, toolCall } from './calls/requests.js';
import { withServers } from './calls/servers.js';

const UNIT = 'µs of CPU per call';

/** Server CPU per tool call, against a REST route and against @rekog/mcp-nest. */
export async function run({ quick, log }) {
  const rows = [];
  for (const tools of quick ? [100] : [10, 100, 1000]) {
    log(`${tools} tools`);
    const medians = await measure({ ours: { tools }, rekog: { tools }, rest: {} }, quick);
    rows.push(...ERAS.flatMap((era) => rowsOf(`${era}, ${tools} tools`, medians, era)));
  }
  log('with middleware');
  const middleware = true;
  const medians = await measure({ ours: { tools: 100, middleware }, rest: { middleware } }, quick);
  for (const era of ERAS) {
    // Middleware runs for the endpoint and again for the tool's route.
    const row = restRow(`${era}, 100 tools, usual middleware`, medians, era);
    rows.push({ ...row, must: ['<=', 1.4], aim: 1.1 });
  }
  return rows.toSorted((one, other) => one.must[0].localeCompare(other.must[0]));
}

function measure(optionsOf, quick) {
  const wanted = Object.fromEntries(
    Object.entries(optionsOf).map(([contender, options]) => [contender, { contender, ...options }]),
  );
  return withServers(wanted, async ({ rest, ...servers }) => {
    const plan = { count: 250, connections: 16 };
    const contenders = { rest: () => rest.cpuPerRequest(restCall, plan) };
    for (const [name, server] of Object.entries(servers)) {
      for (const era of ERAS)
        contenders[`${name} ${era}`] = () => server.cpuPerRequest(toolCall(era), plan);
    }
    // An MCP server is warmed by both eras, so the route gets as many calls to be compiled on.
    const warmUp = quick ? 10 : 32;
    await rest.cpuPerRequest(restCall, { ...plan, count: plan.count * warmUp });
    await interleave(warmUp, contenders);
    return interleave(quick ? 7 : 25, contenders);
  });
}

function restRow(setting, { rest, ...medians }, era) {
  const ours = medians[`ours ${era}`];
  return {
    measure: `Tool call ÷ REST route (${setting})`,
    ratio: ours / rest,
    must: ['<=', 1.15],
    aim: 1,
    medians: { ours, rest },
    unit: UNIT,
  };
}

function rowsOf(setting, medians, era) {
  const { [`ours ${era}`]: ours, [`rekog ${era}`]: rekog } = medians;
  return [
    restRow(setting, medians, era),
    {
      measure: `@rekog/mcp-nest's call ÷ ours (${setting})`,
      ratio: rekog / ours,
      must: ['>=', 1.8],
      aim: 2.5,
      medians: { rekog, ours },
      unit: UNIT,
    },
  ];
}
