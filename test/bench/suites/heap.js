// Whether the heap grows with the calls and runs that a process has served.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { drive, expectEqual } from '../flows/drive.js';
import { withStage } from '../flows/stage.js';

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
    const call = caller(`${await app.ask('url')}/mcp`, key);
    const heapAfter = async (calls) => {
      await drive({ lanes: 64, count: calls }, call);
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

/** Calls the tool over HTTP, in each era by turns. */
function caller(url, key) {
  const agent = new Agent({ keepAlive: true, timeout: 4000 });
  const common = {
    authorization: `Bearer ${key}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  };
  return async (id) => {
    const { headers, _meta } = ERAS[id % ERAS.length];
    const params = { name: 'add', arguments: { from: id, steps: 1 }, _meta };
    const sent = request(url, { method: 'POST', agent, headers: { ...common, ...headers } });
    sent.end(JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params }));
    const [response] = await once(sent, 'response');
    const reply = await json(response);
    expectEqual(reply.result?.structuredContent?.total ?? JSON.stringify(reply), id + 1);
  };
}
