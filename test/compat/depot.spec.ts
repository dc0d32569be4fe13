import { context, propagation, trace } from '@opentelemetry/api';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { GrantsService } from '../../src/features/grants/index.js';
import { ApprovalsService, PrivacyService, WorkflowsService } from '../../src/index.js';
import { VERSION_2 } from '../../src/storage/migrations/version-2.js';
import { toolCall } from '../support/clients.js';
import { createDatabase } from '../support/database.js';
import { useModelServer } from '../support/model-server.js';
import { CALLBACK, oauthFlow } from '../support/oauth-flow.js';
import { until } from '../support/until.js';
import { asForeman, bootDepot, heard, keeper, SHELVES, tenant } from './depot.js';
import {
  emptyColumns,
  type Fixture,
  fixtureVersions,
  loadFixture,
  readFixture,
} from './fixture.js';
import { ODD_TEXT, world } from './shop.js';

const server = useModelServer();

beforeAll(() => new NodeTracerProvider().register());
afterAll(() => [trace, context, propagation].forEach((api) => api.disable()));

/** The times of what no option can make last for good. */
const SHORT_LIVED = {
  mcp_grants: ['created_at', 'expires_at', 'token_expires_at', 'ends_at'],
  mcp_oauth_clients: ['due_at'],
  mcp_oauth_requests: ['due_at'],
  mcp_oauth_tokens: ['due_at', 'salted_at'],
};

/** Moves those times on, so that none of them passes during the tests. */
function renewed(fixture: Fixture): Fixture {
  const shift = Date.now() + 3_600_000 - fixture.facts.depot.writtenAt;
  const rows = structuredClone(fixture.rows);
  for (const { table, row } of rows)
    for (const column of SHORT_LIVED[table] ?? [])
      if (row[column] !== null) row[column] = Number(row[column]) + shift;
  return { ...fixture, rows };
}

const versions = fixtureVersions().filter((version) => version !== '0.1.0');

describe.each(versions)('version 2 of the tables, as written by %s', (version) => {
  const fixture = readFixture(version);
  const { runIds, eventId, resultIds, grants, oauth } = fixture.facts.depot;
  let database, host;
  let workflows: WorkflowsService;
  let approvals: ApprovalsService;

  beforeAll(async () => {
    heard.length = 0;
    database = await createDatabase();
    await loadFixture(renewed(fixture), database.options);
    host = await bootDepot(database, server.model);
    workflows = host.app.get(WorkflowsService);
    approvals = host.app.get(ApprovalsService);
  }, 60_000);
  afterAll(async () => {
    await host?.close();
    await database?.drop();
  });

  const flow = oauthFlow(() => host.url);
  const call = (tool, args = {}, user: unknown = keeper) => host.call(tool, args, user);
  const statusWith = async (user) => (await host.post(toolCall('shelves'), { user })).status;
  const outputOf = async (runId) => {
    const run = await workflows.wait(runId, { timeout: '20s' });
    expect(run).toMatchObject({ status: 'completed' });
    return run.output;
  };

  it('has a value in every column that the version adds', () => {
    expect(emptyColumns(fixture.rows, VERSION_2)).toEqual([]);
    expect(emptyColumns([], VERSION_2)).toEqual(
      expect.arrayContaining(['mcp_outbox.payload', 'mcp_runs.lane']),
    );
  });

  it('has encrypted payloads, beside those from before it had a key', () => {
    const isEncrypted = (value) => String(value).startsWith('"\uffffv1:');
    const encrypted = fixture.rows.flatMap(({ table, row }) =>
      Object.keys(row).flatMap((column) => (isEncrypted(row[column]) ? `${table}.${column}` : [])),
    );
    const expected = {
      approvals: ['question', 'answer'],
      artifacts: ['body'],
      audit: ['arguments', 'error'],
      calls: ['product'],
      deployments: ['description'],
      drafts: ['title', 'body'],
      events: ['payload'],
      exchanges: ['messages'],
      outbox: ['payload'],
      results: ['about', 'body'],
      runs: ['input', 'output', 'failure', 'trace_fields'],
      steps: ['result', 'failure', 'detail', 'answer'],
    };
    for (const [table, columns] of Object.entries(expected))
      for (const column of columns) expect(encrypted).toContain(`mcp_${table}.${column}`);
    const runs = fixture.rows.filter(({ table }) => table === 'mcp_runs');
    expect(runs.map(({ row }) => isEncrypted(row.input))).toContain(false);
  });

  it('delivers the event in the outbox, and keeps the trace of its run', async () => {
    expect(await outputOf(runIds.store)).toEqual({
      id: 1,
      payloads: [ODD_TEXT, { sent: 'in a transaction' }],
      plan: 'gold',
    });
  });

  it('knows the key of a run, and the idempotency keys of an event and of a call', async () => {
    const { items } = await workflows.list({ key: 'crate 1', tenant });
    expect(items).toMatchObject([{ runId: runIds.store, key: 'crate 1' }]);
    expect((await call('wf_store', { id: 4 })).data.runId).toBe(runIds.keyed);

    const crate = { workflow: 'store', key: 'crate 1', tenant };
    await workflows.send(crate, 'first', {}, { idempotencyKey: 'message-1' });
    await expect(workflows.send(crate, 'first', {})).rejects.toMatchObject({ status: 404 });

    expect((await call('weigh', { id: 1, idempotencyKey: 'weigh-1' })).data).toEqual({ kilos: 1 });
    expect(world.done).not.toContain('weigh');
  });

  it('executes the run that no worker had claimed, and leaves the delayed one', async () => {
    expect(await outputOf(runIds.unclaimed)).toEqual(SHELVES);
    expect(await workflows.get(runIds.delayed)).toMatchObject({
      status: 'waiting',
      waitingFor: [{ kind: 'sleep', name: 'delay' }],
    });
  });

  it('passes the place of a limit to the run that is queued for it', async () => {
    expect((await workflows.get(runIds.queued))?.waitingFor).toMatchObject([{ kind: 'queue' }]);
    expect((await call('wf_lift')).data.waitingFor).toMatchObject([{ kind: 'queue' }]);
    await workflows.send(runIds.queued, 'lifted', 'second');
    await workflows.send(runIds.holder, 'lifted', 'first');
    expect(await outputOf(runIds.holder)).toBe('first');
    expect(await outputOf(runIds.queued)).toBe('second');
  });

  it('goes on with a schedule once its last run has ended, and with one that had failed', async () => {
    const runsOf = async (workflow) => (await workflows.list({ workflow })).items;
    await until(async () => (await runsOf('bank')).length > 1);
    expect(await runsOf('patrol')).toMatchObject([{ runId: runIds.patrol }]);

    await workflows.send(runIds.patrol, 'back', {});
    const row = fixture.rows.find(({ row }) => row.last_run_id === runIds.patrol)!.row;
    expect(await outputOf(runIds.patrol)).toBe(Number(row.last_at));
    await until(async () => (await runsOf('patrol')).length === 2);
  });

  it('repeats the delivery that a listener had not finished', async () => {
    await until(() => heard.length > 0);
    expect(heard).toEqual([{ id: eventId, runId: runIds.swept, output: 'swept' }]);
  });

  it('reads the stored results of a call and of a run', async () => {
    expect(resultIds).toHaveLength(2);
    for (const resultId of resultIds) {
      const { data } = await call('result_read', { resultId, offset: 58 });
      expect(data).toMatchObject({ items: SHELVES.slice(58), total: 60 });
    }
  });

  it('shows a past decision, and executes the call that a grant had asked for', async () => {
    expect((await approvals.decided(asForeman.principal)).items).toMatchObject([
      {
        runId: runIds.rejected,
        status: 'rejected',
        title: 'Scrap crate 3',
        facts: { Note: ODD_TEXT },
        approverName: 'The foreman',
        comment: 'Keep it',
      },
    ]);
    const pending = await approvals.pending(asForeman.principal);
    expect(pending).toMatchObject([{ runId: runIds.granted, title: 'Scrap crate 2' }]);

    await approvals.decide(pending[0]!.id, { approved: true, ...asForeman });
    expect(await outputOf(runIds.granted)).toEqual({ scrapped: 2 });
    const rows = await host.audit({ grantId: grants.laptop.grant.id });
    expect(rows.at(-1)).toMatchObject({ kind: 'call', tool: 'scrap', arguments: { id: 2 } });
  });

  it('takes a personal token, and refuses one that was revoked', async () => {
    expect(await statusWith(grants.laptop.token)).toBe(200);
    expect(await statusWith(grants.stolen.token)).toBe(401);
    const listed = await host.app.get(GrantsService).list({ principalId: keeper.sub, tenant });
    expect(listed.slice(-2)).toMatchObject([
      { name: 'Stolen', status: 'revoked' },
      { name: 'Laptop', status: 'active', access: 'write', tags: ['depot'] },
    ]);
  });

  it('goes on with a sign-in from each of its stages', async () => {
    const { json } = await flow.consent(oauth.requestId, {}, keeper);
    expect(json.redirectTo).toContain(`${CALLBACK}?code=`);
    expect(await statusWith(oauth.accessToken)).toBe(200);
    for (const form of [oauth.codeForm, oauth.refreshForm]) {
      const { access_token } = (await flow.postForm('token', form)).json;
      expect(await statusWith(access_token)).toBe(200);
    }
  });

  it('gives the same tokens for the refresh that was being answered', async () => {
    const { json } = await flow.postForm('token', oauth.interruptedForm);
    expect(json.refresh_token).toBe(oauth.answered.refresh_token);
  });

  it('finds by subject, and erases by subject and by principal', async () => {
    const filter = { subject: 'crate:1', tenant };
    expect((await workflows.list(filter)).items).toMatchObject([{ runId: runIds.store }]);
    expect((await host.audit(filter)).at(-1)).toMatchObject({ tool: 'wf_store' });

    const privacy = host.app.get(PrivacyService);
    expect(await privacy.erase(filter)).toMatchObject({ runs: 1, calls: 1, openRuns: [] });
    expect(await privacy.erase({ principalId: 'clerk-1', tenant: 'acme' })).toMatchObject({
      calls: 1,
      threads: 1,
    });
  });
});
