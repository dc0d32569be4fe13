import { beforeAll, expect, it } from '@jest/globals';
import { describeOnServer, SCENARIO_TIMEOUT, useCluster } from './harness/use-cluster.js';

const CASES = [
  ['before', 'step'],
  ['during', 'step'],
  ['before', 'transaction'],
  ['during', 'transaction'],
  ['before', 'atMostOnce'],
  ['before', 'writingTool'],
  ['after', 'step'],
  ['end', 'step'],
].map(([point, kind]) => ({ tag: `${point} ${kind}`, kind, hold: [point!, 'end'] }));

describeOnServer('SIGSTOP past the lease, then SIGCONT', () => {
  const cluster = useCluster({ processes: 2 });
  const ids = {};
  let b, frozen, thawed;

  async function written() {
    const isOurs = ({ run_id }) => Object.values(ids).includes(run_id);
    return {
      effects: (await cluster.effects()).filter(({ tag }) => tag in ids),
      steps: (await cluster.query('SELECT * FROM mcp_steps ORDER BY run_id, name')).filter(isOurs),
      runs: await Promise.all(Object.values(ids).map((runId) => b.get(runId))),
    };
  }

  // The new owner holds each run just short of its end, so the old one wakes among live runs.
  beforeAll(async () => {
    const a = await cluster.boot('a', { holds: true });
    for (const job of CASES) ids[job.tag] = await a.start('kinds', job);
    for (const { tag, hold } of CASES) await a.held(tag, hold[0]);
    b = await cluster.boot('b', { holds: ['end'] });
    a.signal('SIGSTOP');
    for (const tag of Object.keys(ids)) await b.held(tag, 'end');
    frozen = await written();

    // Sent first, so that the old owner's runs go on before any heartbeat has told it the news.
    const released = a.ask('probe.releaseAll');
    a.signal('SIGCONT');
    await released;
    const fresh = await a.ended(await a.start('kinds', { tag: 'fresh', kind: 'transaction' }));
    const exitCode = await a.stop();
    thawed = { written: await written(), fresh, exitCode };
  }, SCENARIO_TIMEOUT);

  it('the old owner writes no checkpoint, commits no transaction and starts no step', () => {
    expect(frozen.steps).toHaveLength(Object.keys(ids).length * 3);
    expect(thawed.written).toEqual(frozen);
  });

  it('the old owner is fit for new runs, and for a clean exit', () => {
    expect(thawed).toMatchObject({ fresh: { status: 'completed' }, exitCode: 0 });
  });

  it.each(CASES)('$tag: the new owner finishes the run', async ({ tag }) => {
    await b.ask('probe.release', tag, 'end');
    expect(await b.ended(ids[tag])).toMatchObject({
      status: 'completed',
      output: { end: `end of ${tag} by b` },
    });
    const subject = tag === 'during step' ? 2 : 1;
    expect(await cluster.counts(tag)).toEqual({ first: 1, subject, last: 1 });
  });
});
