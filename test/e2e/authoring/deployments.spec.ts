import { McpRemotesModule, ToolRegistry } from '../../../src/index.js';
import { bootApp } from '../../support/app.js';
import { said, startRemote } from '../remotes/servers.js';
import { ann, deploy, shop } from './shop.js';

let remote, host;
beforeAll(async () => {
  remote = await startRemote('2026', { quote: { description: 'Quote', run: () => said('9') } });
  const server = { url: remote.url, roles: ['buyer'] };
  const options = shop({ runRoles: ['runner'] });
  const remotes = McpRemotesModule.forRoot({ servers: { supplier: server, acme: server } });
  host = await bootApp({ ...options, imports: [...options.imports, remotes] });
});
afterAll(async () => {
  await host?.close();
  await remote.stop();
});

const call = (name, args) => host.call(name, args, ann);

it('numbers versions, never changes one, and runs the one that is pinned', async () => {
  const id = 'versions';
  await call('draft_create', { id, fromTool: 'stock_offered' });
  await call('draft_publish', { id, revision: 1 });
  await call('deployment_save', { id, artifact: id, version: 1 });
  const first = (await call('artifact_get', { id })).data;
  const patch = [{ op: 'replace', path: '/output', value: { second: true } }];
  await call('draft_patch', { id, revision: 1, patch });
  expect((await call('draft_publish', { id, revision: 1 })).data.status).toBe('conflict');
  expect((await call('draft_publish', { id, revision: 2 })).data.version).toBe(2);
  expect((await call('artifact_get', { id, version: 1 })).data).toEqual(first);
  expect((await call('deployment_run', { id })).data.output).toEqual({ ok: true });
  await call('deployment_save', { id, artifact: id, version: 2 });
  expect((await call('deployment_run', { id })).data.output).toEqual({ second: true });
});

it('lets runRoles run a deployment, and neither write nor publish', async () => {
  const id = 'stock_offered';
  const runner = { sub: 'runner-1', roles: ['runner'] };
  await deploy(host, id);
  expect((await host.call('deployment_run', { id }, runner)).data.output).toEqual({ ok: true });
  for (const [name, args] of [
    ['draft_create', { fromTool: id }],
    ['draft_publish', { id, revision: 1 }],
    ['deployment_save', { id, artifact: id, version: 1 }],
  ])
    expect((await host.call(name, args, runner)).text).toContain('Not allowed');
});

it('sends a step to the source that is bound, and refuses a wrong binding', async () => {
  const id = 'bound';
  await call('draft_create', { id, fromTool: 'supplier_quote' });
  await call('draft_publish', { id, revision: 1 });
  const save = (bindings) => call('deployment_save', { id, artifact: id, version: 1, bindings });
  expect((await save({ suplier: 'acme' })).text).toContain("No step uses a source 'suplier'");
  expect((await save({ supplier: 'nowhere' })).data.saved).toBe(false);
  await save({ supplier: 'acme' });
  expect((await call('deployment_run', { id })).data.status).toBe('completed');
  expect(await host.audit({ tool: 'acme_quote' })).toHaveLength(1);
  expect(await host.audit({ tool: 'supplier_quote' })).toEqual([]);
});

it('scaffolds a valid draft from a long name, and arguments named as keywords', async () => {
  const name = 'n'.repeat(64);
  const required = ['in', 'null', 'true', 'if', 'package', 'a-b'];
  const properties = Object.fromEntries(required.map((key) => [key, { type: 'string' }]));
  const input = { type: 'object', properties, required };
  host.app
    .get(ToolRegistry)
    .register({ name, description: 'Odd', roles: '*', input, handler() {} });
  expect((await call('draft_create', { fromTool: name })).data.diagnostics).toEqual([]);
});

it('does not keep a draft with too many steps', async () => {
  const steps = Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`s${n}`, {}]));
  const refused = await call('draft_create', { id: 'many', draft: { steps } });
  expect(refused.text).toContain('Nothing was changed');
  expect((await call('draft_get', { id: 'many' })).text).toContain('no draft');
});
