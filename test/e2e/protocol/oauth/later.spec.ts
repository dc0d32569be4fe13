import { decodeJwt } from 'jose';
import { WorkflowsService } from '../../../../src/index.js';
import { useApp } from '../../../support/app.js';
import { until } from '../../../support/until.js';
import { BackOffice, Desk } from './desk.js';
import { useIssuer } from './issuer.js';

/** The guard of an app that signs people in at the same issuer, and forgets the audience. */
const anyToken = {
  canActivate(context) {
    const request = context.switchToHttp().getRequest();
    request.user = decodeJwt(request.headers.cookie ?? request.headers.authorization.split(' ')[1]);
    return true;
  },
};

const issuer = useIssuer();
const restored = new Map();
const restore = ({ id }) => (restored.has(id) ? restored.get(id) : {});
const host = useApp(() => ({
  guards: [],
  providers: [Desk, BackOffice],
  mcp: { auth: { oauth: issuer.oauth, tenant: false, restore }, approvals: { guards: [anyToken] } },
}));

function ended(runId) {
  return until(async () => {
    const run = await host.app.get(WorkflowsService).get(runId);
    return ['completed', 'failed'].includes(run.status) && run;
  });
}

describe('the approval routes', () => {
  const manager = (claims) => issuer.sign({ sub: 'm1', roles: ['manager'], ...claims });
  async function ask() {
    const { data } = await host.call('pay', {}, await issuer.sign());
    const url = `${host.url}/approvals/${data.waitingFor[0].approvalId}`;
    const approve = async (given) => {
      const headers = { 'content-type': 'application/json', ...given };
      return (await fetch(url, { method: 'POST', headers, body: '{"approved":true}' })).status;
    };
    return { runId: data.runId, approve };
  }

  it("refuse an agent's token however it is sent, and take a person's of the same issuer", async () => {
    const { runId, approve } = await ask();
    const token = await manager({});
    expect(await approve({ authorization: `Bearer ${token}` })).toBe(403);
    expect(await host.audit({ principalId: 'oauth:m1' })).toMatchObject([{ outcome: 'denied' }]);
    expect(await approve({ authorization: `Token ${token} more` })).toBe(403);
    expect(await approve({ authorization: `Bearer ${await manager({ exp: 1 })}` })).toBe(403);
    expect(await approve({ cookie: token })).toBe(403);
    expect(await approve({ authorization: `Bearer ${await manager({ aud: 'admin' })}` })).toBe(200);
    expect(await ended(runId)).toMatchObject({ status: 'completed' });
  });

  it('refuse the person whose own agent has asked', async () => {
    const { approve } = await ask();
    expect(await approve({ cookie: await manager({ sub: 'u1', aud: 'admin' }) })).toBe(403);
  });
});

describe("the later work of a token's holder", () => {
  async function resume(sub, answer) {
    const token = await issuer.sign({ sub, roles: ['clerk'], scope: 'orders:read' });
    const { runId } = (await host.call('wf_later', {}, token)).data;
    restored.set(`oauth:${sub}`, answer);
    await host.app.get(WorkflowsService).send(runId, 'go');
    return ended(runId);
  }

  it.each([
    ['r1', 'r1'],
    ['r2', 'oauth:r2'],
  ])(
    'has the roles that restore gives, and the scopes of the token (%s as %s)',
    async (sub, given) => {
      const { output } = await resume(sub, {
        user: { sub: given, roles: ['owner'], scope: 'orders:write' },
      });
      expect(output).toEqual({ id: `oauth:${sub}`, roles: ['owner'], scopes: ['orders:read'] });
    },
  );

  it.each([
    ['r3', null],
    ['r4', { user: { sub: 'someone-else' } }],
  ])('stops for %s when restore gives %j', async (sub, answer) => {
    expect(await resume(sub, answer)).toMatchObject({ error: { code: 'access_lost' } });
  });
});
