import { McpConfigurationError } from '../../src/options/configuration-error.js';
import { importPeers } from '../../src/options/import-peers.js';

const failing = (error: Error) =>
  importPeers('McpXModule', ['a', 'b'], () => Promise.reject(error));

it('gives what was imported', async () => {
  const { sep } = await importPeers('McpXModule', ['path'], () => import('node:path/posix'));
  expect(sep).toBe('/');
});

it.each(['ERR_MODULE_NOT_FOUND', 'MODULE_NOT_FOUND'])(
  'answers %s with its cause and the command that installs the peers',
  async (code) => {
    const boot = failing(Object.assign(new Error("Cannot find 'c'\nRequire stack:"), { code }));
    await expect(boot).rejects.toBeInstanceOf(McpConfigurationError);
    await expect(boot).rejects.toMatchObject({
      problems: ["McpXModule: it needs a and b (Cannot find 'c'). Run: npm install a b"],
    });
  },
);

it('passes on the error of a peer that is there but broken', async () => {
  const error = new SyntaxError('Unexpected token');
  await expect(failing(error)).rejects.toBe(error);
});
