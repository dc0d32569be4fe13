import { ForbiddenException, Injectable, Module } from '@nestjs/common';
import { McpContext, Tool, Workflow, WorkflowsService } from 'nest-durable-mcp';
import { useApp } from '../../support/app.js';
import { until } from '../../support/until.js';
import { connectAgent, jwt, JwtGuard, jwtShop, publicUrl, restored } from './shop.js';

const done: string[] = [];
const tried = new Set<string>();
const verified: string[] = [];

@Injectable()
class Desk {
  @Workflow({ name: 'escalate', description: 'Wait, and then act', roles: ['clerk'] })
  async escalate(@McpContext() wf) {
    await wf.event('go', { timeout: '1d' });
    await wf.step('act', () => done.push(wf.runId));
  }

  @Workflow({ name: 'flaky', description: 'Fail once, and then wait', roles: ['clerk'] })
  async flaky(@McpContext() wf) {
    await wf.step('first', () => {
      if (!tried.has(wf.runId) && tried.add(wf.runId)) throw new Error('Down');
    });
    await wf.event('go', { timeout: '1d' });
  }
}

describe.each(['global', 'auth.guards'])(
  'a grant whose restore gives only headers: %s',
  (place) => {
    const host = useApp(() => {
      const verify = (token) => void verified.push(token);
      const oauth = { issuer: 'https://id.example', audience: `${publicUrl}/mcp`, verify };
      const guards = place === 'global' ? [] : [JwtGuard];
      const shop = jwtShop({ auth: { oauth, guards }, approvals: { guards: [] } });
      return { ...shop, providers: [Desk], ...(place !== 'global' && { guards: [] }) };
    });
    const workflows = () => host.app.get(WorkflowsService);
    const reaches = (runId, ...statuses) =>
      until(async () => {
        const run = await workflows().get(runId);
        return statuses.includes(run.status) && run;
      });

    it.each([
      ['is unchanged', {}, undefined],
      ['loses the role', { roles: [] }, 'access_lost'],
      ['is refused by the guard', { isBanned: true }, 'access_lost'],
      ['moves to another tenant', { tenant: 'b' }, 'access_lost'],
    ])('judges a waiting run again when its person %s', async (_, change, code) => {
      const { token, user } = await connectAgent(host);
      const { runId } = (await host.call('wf_escalate', {}, token)).data;
      await reaches(runId, 'waiting');
      Object.assign(user, change);
      await workflows().send(runId, 'go');

      expect((await reaches(runId, 'completed', 'failed')).error?.code).toBe(code);
      expect(done.includes(runId)).toBe(code === undefined);
    });

    it("takes its person's run with it when it is revoked, if it has retried that", async () => {
      const { token, user, revoke } = await connectAgent(host);
      const { runId } = (await host.call('wf_flaky', {}, jwt.sign(user))).data;
      await reaches(runId, 'failed');
      await host.call('run_retry', { runId }, token);
      await reaches(runId, 'waiting');
      await revoke();

      expect((await reaches(runId, 'failed')).error.code).toBe('access_lost');
    });

    it.each(['Bearer', 'Token'])('is kept from verify on other routes, as %s', async (scheme) => {
      const { token, user } = await connectAgent(host);
      const headers = { authorization: `${scheme} ${token}`, cookie: `jwt=${jwt.sign(user)}` };

      expect((await fetch(`${host.origin}/mcp/approvals`, { headers })).status).toBe(403);
      expect(verified).not.toContain(token);
    });
  },
);

describe("the credential that auth.restore made for a grant's run", () => {
  let failing: string | undefined;
  const quoteIn = (place, { headers }) => {
    if (failing === place)
      throw new ForbiddenException(`${place} refused ${headers.authorization}`);
  };

  @Module({})
  class Gatehouse {
    configure(consumer) {
      const gate = (request, _response, next) => {
        quoteIn('middleware', request);
        next();
      };
      consumer.apply(gate).forRoutes('mcp');
    }
  }

  const host = useApp(() => {
    const tenant = (request) => {
      quoteIn('auth.tenant', request);
      return request.user?.tenant;
    };
    const shop = jwtShop({ auth: { tenant } });
    return { ...shop, imports: [...shop.imports, Gatehouse], providers: [Desk] };
  });
  afterEach(() => void (failing = undefined));

  it.each(['middleware', 'auth.tenant'])('is not logged when %s quotes it', async (place) => {
    const workflows = host.app.get(WorkflowsService);
    const { token } = await connectAgent(host);
    const { runId } = (await host.call('wf_escalate', {}, token)).data;
    await until(async () => (await workflows.get(runId)).status === 'waiting');
    failing = place;
    await workflows.send(runId, 'go');
    const line = await until(() => host.logs.find((each) => each.includes(`${place} refused`)));
    failing = undefined;

    expect(line).toContain(`${place} refused Bearer [redacted]`);
    expect((await workflows.wait(runId)).status).toBe('completed');
    for (const secret of restored) expect(host.logs.join()).not.toContain(secret);
  });
});

describe('a run whose restore leaves out the header that the guard reads', () => {
  @Injectable()
  class Till {
    @Tool({ name: 'count', description: 'Count the till', roles: ['clerk'], readOnly: true })
    count() {}

    @Workflow({ name: 'close', description: 'Close the till', roles: ['clerk'] })
    close(@McpContext() wf) {
      return wf.call('count', 'count', {});
    }
  }
  const restore = ({ id, roles, tenant }) => ({ user: { sub: id, roles, tenant } });
  const host = useApp(() => ({ ...jwtShop({ auth: { restore } }), providers: [Till] }));

  it('fails with a message that names auth.restore', async () => {
    const token = jwt.sign({ sub: 'clerk', roles: ['clerk'], tenant: 'a' });
    const { runId } = (await host.call('wf_close', {}, token)).data;
    const { error } = await host.app.get(WorkflowsService).wait(runId);

    expect(error.message).toContain('Unauthorized (check that auth.restore gives the headers');
  });
});
