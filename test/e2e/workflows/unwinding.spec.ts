import { ConflictException } from '@nestjs/common';
import { clerk, tokenOf } from '../../support/auth.js';
import { until } from '../../support/until.js';
import { aborted, crash, decline, gate, script, stepOf, useScripts } from './scripts.js';

describe('what a failed or cancelled run leaves behind', () => {
  let restoreFails = false;
  const restore = async () =>
    restoreFails ? crash() : { headers: { authorization: `Bearer ${tokenOf(clerk)}` } };
  const host = useScripts({ mcp: { auth: { restore } } });

  it('keeps an unknown outcome from run_retry, though the code wraps the error', async () => {
    let charges = 0;
    const run = await host.finish(async (wf) => {
      const charge = ({ signal }) => (charges++, aborted(signal));
      await wf.step('charge', charge, { atMostOnce: true, timeout: 20 }).catch(() => {
        throw new ConflictException('Payment failed');
      });
    });
    expect(run.error).toEqual({
      code: 'outcome_unknown',
      step: 'charge',
      message: 'Payment failed',
    });
    expect([(await host.call('run_retry', { runId: run.runId })).isError, charges]).toEqual([
      true,
      1,
    ]);
  });

  it('undoes a child that finished while its parent was failing', async () => {
    const [childMay, parentMay] = [gate(), gate()];
    const undone: unknown[] = [];
    const child = script((wf) => wf.step('work', () => childMay.opened));
    const { runId } = await host.workflows.start(
      'script',
      script(async (wf) => {
        const booking = wf.child('book', 'script', child, { undo: (seat) => undone.push(seat) });
        await Promise.all([booking, wf.step('pay', () => parentMay.opened.then(decline))]);
      }),
      { principal: { id: 'clerk-1', roles: ['clerk'] } },
    );
    const childId = await until(
      async () => (await host.workflows.get(runId)).waitingFor?.[0].runId,
    );
    // Ended behind the back of its parent, which hears of it only once it has failed.
    await host.dataSource.query(
      `UPDATE mcp_runs SET status = 'completed', output = '{"value":"12A","notices":[]}', token = NULL, due_at = NULL, ended_at = ${Date.now()} WHERE id = '${childId}'`,
    );
    parentMay.open();
    const run = await host.ended(runId);
    childMay.open();
    expect([run.undo, stepOf(run, 'book').status, undone]).toEqual(['complete', 'undone', ['12A']]);
  });

  it("owns up to its child's failed undo", async () => {
    const child = script(async (wf) => {
      await wf.step('reserve', () => 1, { undo: crash });
      await wf.event('never');
    });
    const { runId } = await host.park((wf) => wf.child('inner', 'script', child));
    expect(await host.cancel(runId)).toMatchObject({ status: 'cancelled', undo: 'incomplete' });
  });

  it('does not call its undo complete when the cancel cut a step short', async () => {
    const began = gate();
    const body = (wf) =>
      wf.step('charge', ({ signal }) => (began.open(), aborted(signal)), { undo() {} });
    const { runId } = await host.workflows.start('script', script(body), {
      principal: { id: 'a' },
    });
    await began.opened;
    expect(await host.cancel(runId)).toMatchObject({ status: 'cancelled', undo: 'incomplete' });
  });

  it('can be cancelled while auth.restore fails', async () => {
    const { runId } = await host.park((wf) => wf.event('never'));
    restoreFails = true;
    const run = await host.cancel(runId).finally(() => (restoreFails = false));
    expect(run.status).toBe('cancelled');
  });
});
