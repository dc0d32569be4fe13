import { Injectable } from '@nestjs/common';
import {
  ApprovalsService,
  McpContext,
  Tool,
  Workflow,
  WorkflowsService,
} from '../../../src/index.js';
import { useApp } from '../../support/app.js';
import { until } from '../../support/until.js';
import { admin, apiOf, shop } from '../console/fixture.js';

const forClerks = { description: 'A tool', roles: ['clerk'] };
let payments = 0;

function pay() {
  payments++;
  return 'x'.repeat(5000);
}

@Injectable()
class Till {
  @Tool({ ...forClerks, name: 'pay' })
  pay() {
    return pay();
  }

  @Tool({ ...forClerks, name: 'pay_out', approval: { roles: ['manager'] } })
  payOut() {
    return pay();
  }

  @Workflow({ ...forClerks, name: 'settle' })
  settle(@McpContext() wf) {
    return wf.call('pay', 'pay');
  }

  @Workflow({ ...forClerks, name: 'order' })
  async order(@McpContext() wf) {
    await wf.step('reserve', () => true, { undo: () => {} });
    await wf.call('pay', 'pay', {}, { optional: true });
    await wf.step('ship', () => Promise.reject(new Error('The carrier is down')));
  }
}

describe('a tool that has acted, and whose result is too large to keep', () => {
  const host = useApp(shop({ mcp: { limits: { checkpointBytes: 4096 } }, providers: [Till] }));
  const operator = apiOf(host);
  const workflows = (): WorkflowsService => host.app.get(WorkflowsService);
  const start = async (name) => (await host.call(name)).data.runId;
  const approvalOf = (runId) =>
    until(async () => (await workflows().get(runId))?.waitingFor?.[0]?.approvalId);
  beforeEach(() => void (payments = 0));

  async function approvedRun() {
    const runId = await start('pay_out');
    const principal = { id: 'manager-1', roles: ['manager'], tenant: 'home' };
    const approvalId = await approvalOf(runId);
    await host.app.get(ApprovalsService).decide(approvalId, { approved: true, principal });
    return workflows().wait(runId);
  }

  it('says that it has acted, and does not invite another call', async () => {
    const { error, next } = await approvedRun();

    expect(error?.message).toMatch(/has acted, so do not repeat it.*limits.checkpointBytes/);
    expect(error?.message).not.toContain('Ask for less');
    expect(next).toContain('do not repeat it');
  });

  it("is not repeated by its owner's retry, and by the app's only after a new approval", async () => {
    const { runId } = await approvedRun();
    expect((await host.call('run_retry', { runId })).text).toContain('has acted');
    await workflows().retry(runId);

    await approvalOf(runId);
    expect(payments).toBe(1);
  });

  it('is not repeated from the console, whatever the operator confirms', async () => {
    const { runId } = await workflows().wait(await start('wf_settle'));
    const { status, body } = await operator.post(`runs/${runId}/retry`, admin, { confirmed: true });

    expect([status, body.message]).toEqual([409, expect.stringContaining('has acted')]);
    expect((await operator.get(`runs/${runId}`)).body.canRetry).toBe(false);
    expect(payments).toBe(1);
  });

  it('is repeated by a retry from the app, which was told of it', async () => {
    const { runId } = await workflows().wait(await start('wf_settle'));
    await workflows().retry(runId);
    await workflows().wait(runId);

    expect(payments).toBe(2);
  });

  it('is not repeated by the retry of a run that failed at a later step', async () => {
    const { runId } = await workflows().wait(await start('wf_order'));
    expect((await host.call('run_retry', { runId })).isError).toBeFalsy();

    expect((await workflows().wait(runId)).error?.step).toBe('ship');
    expect(payments).toBe(1);
  });
});
