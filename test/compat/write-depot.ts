// Leaves something in every table and column that version 2 of the tables adds.
import assert from 'node:assert/strict';
import { GrantsService } from 'nest-durable-mcp/grants';
import { ApprovalsService, WorkflowsService } from 'nest-durable-mcp';
import { oauthFlow } from '../support/oauth-flow.js';
import { until } from '../support/until.js';
import { asForeman, asKeeper, heard, keeper, tenant } from './depot.js';
import { ODD_TEXT, timeout } from './shop.js';

const TRACE = {
  traceparent: '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01',
  baggage: 'plan=gold',
};

/** Writes what lasts. Gives what a reader needs to find it, such as ids and tokens. */
export async function fillDepot(host) {
  const workflows: WorkflowsService = host.app.get(WorkflowsService);
  const call = async (tool, args = {}, user: unknown = keeper) => {
    const { data, text } = await host.call(tool, args, user);
    assert.ok(data, text);
    return data;
  };

  const grants: GrantsService = host.app.get(GrantsService);
  const grant = (name) => grants.create({ ...asKeeper, name, access: 'write', tags: ['depot'] });
  const [laptop, stolen] = [await grant('Laptop'), await grant('Stolen')];

  const params = { name: 'wf_store', arguments: { id: 1 }, _meta: TRACE };
  const stored = await host.callTool(await host.connect(keeper), params);
  const runIds = {
    store: stored.structuredContent.runId,
    keyed: (await call('wf_store', { id: 4 })).runId,
    holder: (await call('wf_lift')).runId,
    queued: (await call('wf_lift')).runId,
    granted: (await call('scrap', { id: 2 }, laptop.token)).runId,
    rejected: (await call('scrap', { id: 3 })).runId,
    swept: (await call('wf_sweep')).runId,
    delayed: (await workflows.start('sweep', {}, { ...asKeeper, delay: timeout })).runId,
    patrol: await until(async () => (await workflows.list({ workflow: 'patrol' })).items[0]?.runId),
  };
  const crate = { workflow: 'store', key: 'crate 1', tenant };
  await workflows.send(crate, 'first', ODD_TEXT, { idempotencyKey: 'message-1' });
  await call('weigh', { id: 1, idempotencyKey: 'weigh-1' });

  const approvalId = (await workflows.get(runIds.rejected))!.waitingFor![0].approvalId;
  const decision = { approved: false, comment: 'Keep it', ...asForeman };
  await host.app.get(ApprovalsService).decide(approvalId, decision);
  await workflows.wait(runIds.rejected);

  return {
    runIds,
    eventId: await until(() => heard[0]?.id),
    resultIds: [await call('shelves'), await call('wf_census')].map((it) => it.$more.resultId),
    grants: { laptop, stolen },
    oauth: await signIn(host),
  };
}

/** Leaves a client at each stage of signing in. */
async function signIn(host) {
  const flow = oauthFlow(() => host.url);
  const registered = await flow.register({ token_endpoint_auth_method: 'client_secret_post' });
  const { client_id, client_secret } = registered.json;
  const codeForm = async () => ({ ...(await flow.codeForm(client_id, keeper)), client_secret });
  const connect = async () => (await flow.postForm('token', await codeForm())).json;
  const refreshForm = ({ refresh_token }) => {
    return { grant_type: 'refresh_token', refresh_token, client_id, client_secret };
  };
  const connected = await connect();
  return {
    requestId: (await flow.authorize(client_id)).id,
    codeForm: await codeForm(),
    accessToken: connected.access_token,
    refreshForm: refreshForm(connected),
    interruptedForm: refreshForm(await connect()),
  };
}

/** Begins what lasts only a moment. `answered` gives the tokens of the refresh that is under way. */
export async function interruptDepot(host, { grants, oauth }) {
  const has = (where) => until(async () => (await host.dataSource.query(where)).length > 0);
  await has('SELECT 1 FROM mcp_schedules WHERE failed_at IS NOT NULL');
  await host.app.get(GrantsService).revoke(grants.stolen.grant.id);
  const answer = oauthFlow(() => host.url).postForm('token', oauth.interruptedForm);
  await has('SELECT 1 FROM mcp_oauth_tokens WHERE salt IS NOT NULL');
  return { answered: answer.then(({ json }) => json) };
}

/** Leaves an event and a run in the app's transaction, which nothing can take before the commit. */
export async function addInTransaction(host, { runIds }, manager) {
  const workflows: WorkflowsService = host.app.get(WorkflowsService);
  await workflows.send(runIds.store, 'second', { sent: 'in a transaction' }, { manager });
  runIds.unclaimed = (await workflows.start('census', {}, { ...asKeeper, manager })).runId;
}
