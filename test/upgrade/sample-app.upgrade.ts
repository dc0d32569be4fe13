import { execFile } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createDatabase } from '../support/database.js';
import { useModelServer } from '../support/model-server.js';
import { until } from '../support/until.js';
import {
  describeUpgrade,
  PREVIOUS,
  transpile,
  unpack,
  usePreviousRelease,
} from './previous-release.js';
import { type SampleApp, startSampleApp } from './sample-app.js';
import { applySteps, changelogEntries, STEPS } from './steps.js';

it.each(STEPS)('takes a step from the changelog: $entry', ({ entry }) => {
  expect(changelogEntries()).toContainEqual(expect.stringContaining(entry));
});

describeUpgrade(`the sample app of ${PREVIOUS.version}, after the changelog's steps`, () => {
  const folders = usePreviousRelease();
  const model = useModelServer();
  const closers: (() => unknown)[] = [];
  const runIds: Record<string, string> = {};
  let app: SampleApp;
  let before;

  const ROLES = ['clerk', 'warehouse'];
  const CATALOGUE = [
    ['customers_list', {}],
    ['customers_find_one', { id: 1 }],
    ['products_list', { maxPriceCents: 3000 }],
    ['products_stock', { sku: 'KETTLE' }],
    ['orders_find_one', { id: 3 }],
  ] as const;

  /** What agents and the manager can read, and the end of the open runs does not change. */
  const read = async () => ({
    tools: await Promise.all(ROLES.map(async (role) => Object.keys(await app.tools(role)).sort())),
    answers: await Promise.all(CATALOGUE.map(([tool, args]) => app.call(tool, args))),
    approvals: (await app.request('/mcp/approvals')).items,
  });
  const historyOf = async (order: number) =>
    (await app.request(`/orders/${order}/history`)).map(({ kind }) => kind);
  const runOnce = (runId: string, test, role?: string) =>
    until(async () => {
      const run = await app.call('run_get', { runId }, role);
      return test(run) && run;
    });
  const ended = (runId: string, role?: string) =>
    runOnce(runId, ({ status }) => !['running', 'waiting'].includes(status), role);
  const approve = async (runId: string) => {
    const { id } = await until(async () =>
      (await app.request('/mcp/approvals')).items.find((it) => it.runId === runId),
    );
    await app.request(`/mcp/approvals/${id}`, { approved: true });
  };

  /** Leaves each kind of run that the app has, the last inside a step. The seed has the orders. */
  async function leaveOpenRuns() {
    const start = async (tool, args, role?) => {
      const run = await app.call(tool, args, role);
      expect(run.status).toBe('waiting');
      return run;
    };
    const refund = { id: 1, amountCents: 5001, reason: 'Torn' };
    runIds.refund = (await start('orders_refund', refund)).runId;
    runIds.return = (await start('wf_return_order', { orderId: 1, reason: 'damaged' })).runId;
    runIds.reorder = (await start('wf_reorder', { sku: 'GRINDER', target: 9 }, 'warehouse')).runId;
    model.play({ calls: [{ name: 'orders_refund', arguments: { ...refund, amountCents: 5002 } }] });
    const agent = await start('agent_support', { message: 'Refund order 1', threadId: 'desk' });
    runIds.agent = agent.runId;
    runIds.agentsRefund = agent.waitingFor[0].runId;

    const unanswered = app.call('wf_fulfil_order', { orderId: 2 });
    unanswered.catch(() => {});
    await until(async () => (await historyOf(2)).includes('pickup_requested'));
    runIds.fulfil = (await app.call('run_list', { status: 'running' })).items[0].runId;
  }

  beforeAll(async () => {
    const database = await createDatabase();
    closers.push(database.drop);
    const settings = { DATABASE_URL: database.url, MODEL_URL: model.url, MODEL_NAME: 'scripted' };
    unpack(folders.previous, ['sample-app', 'tsconfig.json']);
    const old = join(folders.previous, 'sample-app');
    const upgraded = join(folders.current, 'sample-app');
    for (const part of ['sample-app', 'tsconfig.json'])
      cpSync(join(folders.previous, part), join(folders.current, part), { recursive: true });
    applySteps(upgraded);

    const usePrevious = async () => {
      await transpile(join(old, 'src'), join(old, 'dist/src'));
      app = await startSampleApp(old, { ...settings, CARRIER_DELAY_MS: '3600000' }, closers);
      await leaveOpenRuns();
      before = { ...(await read()), audit: await app.request('/audit?tool=orders_refund') };
      await app.kill();
    };
    await Promise.all([usePrevious(), compile(upgraded)]);
    app = await startSampleApp(upgraded, settings, closers);
  });
  afterAll(async () => {
    while (closers.length > 0) await closers.pop()!();
  });

  it('has the same tools, answers, approvals and audit rows', async () => {
    expect(before.approvals).toHaveLength(3);
    expect(before.audit.items).toHaveLength(2);
    const audit = await app.request('/audit?tool=orders_refund');
    expect({ ...(await read()), audit }).toMatchObject(before);
  });

  it('resumes the run that was inside a step, and repeats only that step', async () => {
    expect(await ended(runIds.fulfil)).toMatchObject({ status: 'completed' });
    expect(await historyOf(2)).toEqual([
      'reserved',
      'charged',
      'pickup_requested',
      'pickup_requested',
      'shipped',
      'notified',
    ]);
  });

  it('executes the pending refund once it is approved', async () => {
    await approve(runIds.refund);
    const { output } = await ended(runIds.refund);
    expect(output).toMatchObject({ id: 1, refundedCents: 5001 });
    expect(output.customer).not.toHaveProperty('passwordHash');
  });

  it('resumes the agent that waited for an approval', async () => {
    model.play('Refunded.');
    await approve(runIds.agentsRefund);
    expect(await ended(runIds.agent)).toMatchObject({ status: 'completed' });
    expect(model.requests.at(-1).messages.at(-1).content).toContain('"refundedCents":10003');
  });

  it('finishes the return after its webhook and its sign-off', async () => {
    await app.request('/webhooks/carrier', { reference: runIds.return, label: 'LBL' });
    await approve(runIds.return);
    expect((await ended(runIds.return)).output).toMatchObject({ refundedCents: 12_000 - 10_003 });
    expect(await historyOf(1)).toEqual([
      'return_opened',
      'label_bought',
      'refunded',
      'refunded',
      'refunded',
      'notified',
    ]);
  });

  it('finishes the YAML run after its approval and its answer', async () => {
    const runId = runIds.reorder;
    await approve(runId);
    await runOnce(runId, (run) => run.waitingFor?.[0]?.name === 'delivery', 'warehouse');
    await app.call('run_respond', { runId, name: 'delivery', value: { quantity: 5 } }, 'warehouse');
    expect((await ended(runId, 'warehouse')).output).toEqual({ sku: 'GRINDER', received: 5 });
    expect(await app.call('products_stock', { sku: 'GRINDER' })).toMatchObject({ available: 9 });
  });

  it('takes new work, and logs no warning or error', async () => {
    const customer = { name: 'Deli', email: 'deli@example.com', password: 'twelve letters' };
    const { id: customerId } = await app.call('customers_create', customer);
    const order = await app.call('orders_create', { customerId, sku: 'BEANS-1KG', quantity: 1 });
    const { runId } = await app.call('wf_fulfil_order', { orderId: order.id });

    expect(await ended(runId)).toMatchObject({ status: 'completed' });
    expect(app.log()).not.toMatch(/WARN|ERROR/);
  });
});

/** Builds an app as its user would, so its types are checked against this release's. */
async function compile(folder: string) {
  const args = ['node_modules/typescript/bin/tsc', '-p', folder];
  await promisify(execFile)(process.execPath, args).catch(({ stdout }) => {
    throw new Error(`The app does not compile:\n${stdout}`);
  });
}
