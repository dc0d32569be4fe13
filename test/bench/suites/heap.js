// Whether the heap grows with the calls and runs that a process has served.
import { randomUUID } from 'node:crypto';
import { expectEqual } from '../flows/drive.js';
import { withStage } from '../flows/stage.js';
import { load } from '../support/load.js';

const MODERN = '2026-07-28';
const ERAS = [
  { headers: { 'mcp-protocol-version': '2025-11-25' } },
  {
    headers: { 'mcp-protocol-version': MODERN, 'mcp-method': 'tools/call', 'mcp-name': 'add' },
    _meta: {
      'io.modelcontextprotocol/protocolVersion': MODERN,
      'io.modelcontextprotocol/clientInfo': { name: 'bench', version: '1' },
      'io.modelcontextprotocol/clientCapabilities': {},
    },
  },
];

export function run({ quick, log }) {
  return withStage(async (stage) => {
    const key = randomUUID();
    const app = await stage.child('ours.js', (await stage.database()).url, key);
    const { port } = new URL(await app.ask('url'));
    const heapAfter = async (calls) => {
      for (const era of ERAS)
        await load(Number(port), toolCall(era, key), {
          count: calls / ERAS.length,
          connections: 64,
        });
      await app.ask('runs', { steps: 10, lanes: 64, count: calls / 10 });
      const mebibytes = (await app.ask('heap')) / 2 ** 20;
      log(`${mebibytes.toFixed(1)} MiB after ${calls} more calls and ${calls / 10} more runs`);
      return mebibytes;
    };
    const calls = quick ? 20_000 : 200_000;
    const before = await heapAfter(5000);
    const after = await heapAfter(calls);
    const served = `${calls.toLocaleString('en-US')} calls and ${(calls / 10).toLocaleString('en-US')} runs`;
    return [
      {
        measure: `Heap after ${served} ÷ after warm-up`,
        ratio: after / before,
        must: ['<=', 1.1],
        medians: { after, before },
        unit: 'MiB',
      },
    ];
  });
}

function toolCall({ headers, _meta }, key) {
  return {
    path: '/mcp',
    headers: {
      authorization: `Bearer ${key}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      ...headers,
    },
    body(id) {
      const params = { name: 'add', arguments: { from: id, steps: 1 }, _meta };
      return JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params });
    },
    check: (reply, id) =>
      expectEqual(reply.result?.structuredContent?.total ?? JSON.stringify(reply), id + 1),
  };
}
