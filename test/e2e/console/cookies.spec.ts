import { PLATFORMS, useApp } from '../../support/app.js';
import { manager, tokenOf } from '../../support/auth.js';
import { admin, apiOf, inTenant, seed, shop } from './fixture.js';

const JSON_TYPE = { 'content-type': 'application/json' };
const FOREIGN = [
  { 'sec-fetch-site': 'cross-site' },
  { 'sec-fetch-site': 'same-site' },
  { origin: 'https://other.example' },
  { origin: 'null' },
];

describe.each(PLATFORMS)('signed in by a cookie, on %s', (platform) => {
  const host = useApp(
    shop({
      platform,
      setup(app) {
        app.use(({ headers }, _, next) => {
          if (headers.cookie) headers.authorization = `Bearer ${headers.cookie.slice(4)}`;
          next();
        });
      },
    }),
  );
  const { open, get } = apiOf(host);
  const send = async (path, user, headers, init = {}) => {
    const cookie = `sid=${tokenOf(user)}`;
    const response = await open(path, null, { ...init, headers: { cookie, ...headers } });
    return { status: response.status, text: await response.text() };
  };

  it('takes a change only as JSON, and only from its own site', async () => {
    const { runId, waitingFor } = (await host.call('refund', { id: 1 })).data;
    const approval = `approvals/${waitingFor[0].approvalId}`;
    const post = async (path, user, headers) =>
      (await send(path, user, headers, { method: 'POST', body: '{"approved":true}' })).status;
    for (const [path, user] of [
      [approval, manager],
      [`runs/${runId}/cancel`, admin],
      [`runs/${runId}/retry`, admin],
    ]) {
      for (const headers of FOREIGN)
        expect(await post(path, user, { ...JSON_TYPE, ...headers })).toBe(403);
      for (const type of ['text/plain', 'application/x-www-form-urlencoded'])
        expect(await post(path, user, { 'content-type': type })).toBe(415);
    }
    expect((await get(`runs/${runId}`)).body).toMatchObject({ status: 'waiting', canCancel: true });
    expect(await post(approval, manager, { ...JSON_TYPE, origin: host.origin })).toBe(200);
  });

  it('audits a forged change under the tenant of its victim', async () => {
    const init = { method: 'POST', body: '{}' };
    await send('runs/any/cancel', inTenant(admin, 'forged'), { ...JSON_TYPE, ...FOREIGN[0] }, init);
    expect(await host.audit({ tenant: 'forged' })).toMatchObject([
      { tool: 'console_run_cancel', outcome: 'denied' },
    ]);
  });

  it('starts no export for another site', async () => {
    const operator = inTenant(admin, 'linked');
    const path = 'audit/export?format=csv';
    for (const headers of FOREIGN) expect((await send(path, operator, headers)).status).toBe(403);
    const rows = await host.audit({ tool: 'console_audit_export', tenant: 'linked' });
    expect(rows.map(({ outcome }) => outcome)).toEqual(FOREIGN.map(() => 'denied'));
    expect((await send(path, operator, { 'sec-fetch-site': 'same-origin' })).status).toBe(200);
  });

  it('exports no row of a tenant with a like name, or of none', async () => {
    const tenants = ['acme', 'Acme', 'acme ', 'acmé', undefined];
    await seed(
      host,
      tenants.map((tenant) => ({ tenant, tool: 'alike' })),
    );
    const { text } = await send(
      'audit/export?format=jsonl&tool=alike',
      inTenant(admin, 'acme'),
      {},
    );
    expect(text.match(/"tenant":[^,]+/g)).toEqual(['"tenant":"acme"']);
  });
});
