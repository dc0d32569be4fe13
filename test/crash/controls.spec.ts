import { beforeAll, describe, expect, it } from '@jest/globals';
import { until } from '../support/until.js';
import { SCENARIO_TIMEOUT, useCluster } from './harness/use-cluster.js';

const principal = { id: 'manager-1', roles: ['manager'] };
const hold = ['paid'];

describe('SIGKILL among approvals and deduplicated calls', () => {
  const cluster = useCluster({ processes: 2, entry: 'test/crash/fixture/controls.ts' });
  const asked = {};
  let b;

  const approve = (replica, tag) =>
    replica.ask('approvals.decide', asked[tag].approvalId, { approved: true, principal });
  const charge = (replica, tool, tag, more = {}) =>
    replica.call(tool, { tag, idempotencyKey: tag, ...more });
  const ended = (tag) => b.ended(asked[tag].runId);

  async function ask(replica, tool, job) {
    const { runId, waitingFor } = (await replica.call(tool, job)).structuredContent;
    asked[job.tag] = { runId, approvalId: waitingFor[0].approvalId };
  }

  // Every call is brought to a point of its own, so that one kill serves them all.
  beforeAll(async () => {
    const a = await cluster.boot('a', { holds: true });
    await ask(a, 'pay', { tag: 'undecided' });
    await ask(a, 'pay', { tag: 'approved' });
    await ask(a, 'pay', { tag: 'paying', hold });
    await ask(a, 'pay_idempotent', { tag: 'repeatable', hold });
    await charge(a, 'charge', 'charged');
    for (const tag of ['paying', 'repeatable']) {
      await approve(a, tag);
      await a.held(tag, 'paid');
    }
    await ask(a, 'pay_soon', { tag: 'expiring' });
    await a.ask('door.close');
    await approve(a, 'approved');
    await until(() => a.ask('door.count'));
    charge(a, 'charge', 'charging', { hold }).catch(() => {});
    charge(a, 'charge_idempotent', 'rechargeable', { hold }).catch(() => {});
    await Promise.all([a.held('charging', 'paid'), a.held('rechargeable', 'paid')]);
    await a.kill();
    b = await cluster.boot('b');
  }, SCENARIO_TIMEOUT);

  it('keeps an approval that was pending', async () => {
    const pending = await b.ask('approvals.pending', principal);
    expect(pending).toContainEqual(
      expect.objectContaining({
        id: asked['undecided'].approvalId,
        arguments: { tag: 'undecided' },
      }),
    );
    expect(await cluster.names('undecided')).toEqual([]);
    await approve(b, 'undecided');
    expect(await ended('undecided')).toMatchObject({
      output: { receipt: 'paid of undecided by b' },
    });
  });

  it('loses nothing between approval and execution', async () => {
    expect(await ended('approved')).toMatchObject({ status: 'completed' });
    expect(await cluster.effects('approved')).toMatchObject([{ replica: 'b' }]);
    const { items } = await b.ask('audit.find', {
      tool: 'approval_decide',
      runId: asked['approved'].runId,
    });
    expect(items).toMatchObject([{ outcome: 'ok', principalId: principal.id }]);
  });

  it('pays nothing twice during execution, and lets no retry do so unasked', async () => {
    const { runId } = asked['paying'];
    expect(await ended('paying')).toMatchObject({
      error: { code: 'outcome_unknown', step: 'execute' },
    });
    expect(await b.call('run_retry', { runId })).toMatchObject({ isError: true });
    await b.ask('runs.retry', runId);
    await b.waiting(runId, 'approval');
    expect(await cluster.effects('paying')).toMatchObject([{ replica: 'a' }]);
  });

  it('executes an idempotent tool again, with the same key', async () => {
    expect(await ended('repeatable')).toMatchObject({ status: 'completed' });
    const [first, ...rest] = await cluster.effects('repeatable');
    expect(rest).toMatchObject([{ replica: 'b', key: first!.key }]);
  });

  it('expires an approval that the dead process asked for', async () => {
    expect(await ended('expiring')).toMatchObject({ error: { code: 'wait_timeout' } });
    expect(await cluster.names('expiring')).toEqual([]);
  });

  it('keeps the result of a deduplicated call', async () => {
    const { structuredContent } = await charge(b, 'charge', 'charged');
    expect(structuredContent).toEqual({ receipt: 'paid of charged by a' });
    expect(await cluster.names('charged')).toEqual(['paid']);
  });

  it('tells a repeat of a call that was cut short that its outcome is unknown', async () => {
    await until(async () => {
      const { isError, content } = await charge(b, 'charge', 'charging', { hold });
      expect(isError).toBe(true);
      return /unknown/.test(content[0].text);
    });
    expect(await cluster.names('charging')).toEqual(['paid']);
  });

  it('runs such a call again if it is idempotent, with the same key', async () => {
    const repeat = () => charge(b, 'charge_idempotent', 'rechargeable', { hold });
    const result = await until(async () => (await repeat()).structuredContent);
    expect([result, (await repeat()).structuredContent]).toEqual(
      Array(2).fill({ receipt: 'paid of rechargeable by b' }),
    );
    const [first, ...rest] = await cluster.effects('rechargeable');
    expect(rest).toMatchObject([{ key: first!.key }]);
  });
});
