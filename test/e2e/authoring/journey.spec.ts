import { ApprovalsService } from '../../../src/index.js';
import { withApp } from '../../support/app.js';
import { createDatabase } from '../../support/database.js';
import { until } from '../../support/until.js';
import { ann, effects, shop } from './shop.js';

let database;
beforeAll(async () => void (database = await createDatabase()));
afterAll(() => database.drop());

const asAnn = (test, options = {}) =>
  withApp(shop(options, { database }), (host) =>
    test(async (name, args?) => (await host.call(name, args, ann)).data, host),
  );

it('scaffolds, repairs, publishes, deploys, runs and approves, across restarts', async () => {
  const id = 'reorder';
  const { path, message, fix } = await asAnn(async (call) => {
    expect((await call('capability_list')).items).toContainEqual(
      expect.objectContaining({ step: { use: 'stock_order' } }),
    );
    const created = await call('draft_create', { id, fromTool: 'stock_order' });
    expect(created).toMatchObject({ revision: 1, status: 'valid', diagnostics: [] });
    expect(created.draft).toBeUndefined();
    const patch = [{ op: 'replace', path: '/steps/call/use', value: 'stock_ordr' }];
    const broken = await call('draft_patch', { id, revision: 1, patch });
    expect(broken).toMatchObject({ revision: 2, status: 'invalid' });
    expect(await call('draft_publish', { id, revision: 2 })).toMatchObject({ saved: false });
    return broken.diagnostics[0];
  });
  const runId = await asAnn(async (call) => {
    const value = /stock_order/.exec(message + fix)![0];
    await call('draft_patch', { id, revision: 2, patch: [{ op: 'replace', path, value }] });
    const published = { saved: true, artifact: id, version: 1 };
    expect(await call('draft_publish', { id, revision: 3 })).toEqual(published);
    expect(await call('draft_publish', { id, revision: 3 })).toEqual(published);
    await call('deployment_save', { id, artifact: id, version: 1 });
    const run = await call('deployment_run', { id, input: { sku: 7 } });
    expect(run.status).toBe('waiting');
    await call('deployment_delete', { id });
    return run.runId;
  });
  await asAnn(async (call, host) => {
    const principal = { id: 'meg', roles: ['manager'], scopes: [], tenant: 'north' };
    const approvals = host.app.get(ApprovalsService);
    const [approval] = await until(async () => {
      const pending = await approvals.pending(principal);
      return pending.length > 0 && pending;
    });
    expect(effects).toEqual([]);
    await approvals.decide(approval.approvalId ?? approval.id, { approved: true, principal });
    await until(async () => (await call('run_get', { runId })).status === 'completed');
    expect((await call('run_get', { runId })).output).toEqual({ ordered: '7' });
    expect(effects).toEqual(['7']);
  });
});

it('lets one patch win, and keeps a quota, when two apps race', () => {
  const quotas = { drafts: 5 };
  return asAnn(
    (one) =>
      asAnn(
        async (other) => {
          const calls = [one, other, one, other, one, other, one, other];
          await one('draft_create', { id: 'race', draft: { log: [] } });
          const replies = await Promise.all(
            calls.map((call, value) => {
              const patch = [{ op: 'add', path: '/log/-', value }];
              return call('draft_patch', { id: 'race', revision: 1, patch });
            }),
          );
          const lost = replies.filter(({ status }) => status === 'conflict');
          expect(lost.map(({ diagnostics }) => diagnostics[0].code)).toEqual(
            Array(7).fill('revision_conflict'),
          );
          expect(await other('draft_get', { id: 'race', includeDraft: true })).toMatchObject({
            revision: 2,
            draft: { log: [replies.findIndex((reply) => !lost.includes(reply))] },
          });
          await Promise.all(calls.map((call) => call('draft_create', { draft: {} })));
          const first = await one('draft_list', { limit: 3 });
          const rest = await one('draft_list', { cursor: first.nextCursor });
          expect([first.items.length, rest.items.length]).toEqual([3, 2]);
          await one('draft_delete', { id: 'race' });
          expect(await one('draft_create', { draft: {} })).toMatchObject({ revision: 1 });
        },
        { quotas },
      ),
    { quotas },
  );
});
