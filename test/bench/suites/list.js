import { interleave } from '../support/rounds.js';
import { ERAS, toolCall, toolsList } from './calls/requests.js';
import { withServers } from './calls/servers.js';

const TOOLS = 1000;
const SERVERS = {
  ours: { contender: 'ours', tools: TOOLS },
  // It converts a Zod schema again for every list, so JSON Schemas are its fastest way.
  'JSON Schemas': { contender: 'rekog', tools: TOOLS, schema: 'json' },
  'Zod schemas': { contender: 'rekog', tools: TOOLS },
};

/** Server CPU per `tools/list`, against @rekog/mcp-nest. */
export function run({ quick }) {
  return withServers(SERVERS, async (servers) => {
    const rows = [];
    for (const era of ERAS) {
      const take = (name, count) => () =>
        servers[name].cpuPerRequest(toolsList(era, TOOLS), { count, connections: 8 });
      const contenders = {
        ours: take('ours', 1000),
        'JSON Schemas': take('JSON Schemas', 40),
        'Zod schemas': take('Zod schemas', 8),
      };
      // Lists are too slow to send enough of them for V8 to compile what every request runs.
      for (const server of Object.values(servers))
        await server.cpuPerRequest(toolCall(era), {
          count: quick ? 3000 : 10_000,
          connections: 16,
        });
      await interleave(quick ? 1 : 4, contenders);
      const { ours, ...peers } = await interleave(quick ? 3 : 9, contenders);
      for (const [schemas, rekog] of Object.entries(peers)) {
        rows.push({
          measure: `@rekog/mcp-nest's tools/list with ${schemas} ÷ ours (${era}, ${TOOLS} tools)`,
          ratio: rekog / ours,
          must: ['>=', 15],
          aim: 50,
          medians: { rekog, ours },
          unit: 'µs of CPU per list',
        });
      }
    }
    return rows;
  });
}
