// A stdio server of the era that its argument names.
const info = { name: 'child', version: '1.0.0' };
const options = { capabilities: { tools: {} } };

const list = () => ({
  tools: ['about', 'die'].map((name) => ({ name, inputSchema: { type: 'object' } })),
});

function call({ params }) {
  if (params.name === 'die') process.exit(1);
  return {
    content: [],
    structuredContent: { pid: process.pid, env: process.env, cwd: process.cwd() },
  };
}

if (process.argv[2] === '2025') {
  const { Server } = await import('@modelcontextprotocol/sdk/server/index.js');
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  const types = await import('@modelcontextprotocol/sdk/types.js');
  const server = new Server(info, options);
  server.setRequestHandler(types.ListToolsRequestSchema, list);
  server.setRequestHandler(types.CallToolRequestSchema, call);
  await server.connect(new StdioServerTransport());
} else {
  const { Server } = await import('@modelcontextprotocol/server');
  const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
  const create = () => {
    const server = new Server(info, options);
    server.setRequestHandler('tools/list', list);
    server.setRequestHandler('tools/call', call);
    return server;
  };
  serveStdio(create, { legacy: 'reject' });
}
