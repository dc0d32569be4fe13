import { tokenFor } from './shop.js';

export const ERAS = ['2025', '2026'];

const HEADERS = {
  authorization: `Bearer ${tokenFor({ sub: 'clerk-1', roles: ['clerk'] })}`,
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
};
const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientInfo': { name: 'bench', version: '1.0.0' },
  'io.modelcontextprotocol/clientCapabilities': {},
};

const order = (n) => ({ sku: `sku-${n}`, quantity: n, note: 'Leave it at the door' });
const isQuote = (value, n) => value?.sku === `sku-${n}` && value.totalCents === n * 250;

export const restCall = {
  path: '/quotes',
  headers: HEADERS,
  body: (n) => JSON.stringify(order(n)),
  check: (reply, n) => expect(isQuote(reply, n), reply),
};

export function toolCall(era) {
  return mcp(era, 'tools/call', {
    headers: { 'mcp-name': 'quote' },
    params: (n) => ({ name: 'quote', arguments: order(n) }),
    isRight: (result, n) =>
      isQuote(result.structuredContent, n) && isQuote(JSON.parse(result.content[0].text), n),
  });
}

export function toolsList(era, count) {
  return mcp(era, 'tools/list', {
    repeats: true,
    params: () => ({}),
    isRight: ({ tools }) =>
      tools.length === count && tools.every(({ inputSchema }) => inputSchema.properties.sku),
  });
}

function mcp(era, method, { headers, repeats, params, isRight }) {
  const ofEra =
    era === '2026'
      ? { 'mcp-protocol-version': '2026-07-28', 'mcp-method': method, ...headers }
      : { 'mcp-protocol-version': '2025-11-25' };
  const _meta = era === '2026' ? ENVELOPE : undefined;
  return {
    path: '/mcp',
    repeats,
    headers: { ...HEADERS, ...ofEra },
    body: (id) => JSON.stringify({ jsonrpc: '2.0', id, method, params: { ...params(id), _meta } }),
    check: (reply, n) => expect(reply.id === n && reply.result && isRight(reply.result, n), reply),
  };
}

function expect(isRight, reply) {
  if (!isRight) throw new Error(`A wrong reply: ${JSON.stringify(reply).slice(0, 500)}`);
}
