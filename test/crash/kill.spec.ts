import { beforeAll, describe, expect, it } from '@jest/globals';
import { SCENARIO_TIMEOUT, useCluster } from './harness/use-cluster.js';

const ACTING = ['step', 'transaction', 'idempotentTool', 'child', 'parallel'];
const UNREPEATABLE = ['atMostOnce', 'writingTool'];
const WAITING = ['event', 'input', 'sleep', 'backoff'];
const POINTS = ['before', 'during', 'after'];
const OTHER_EFFECTS = { child: { nested: 1 }, parallel: { sibling: 1 }, backoff: { refused: 1 } };
const LONG_WAIT = 2500;

const casesOf = (kinds: string[], points = POINTS): [string, string][] =>
  kinds.flatMap((k) => points.map((p): [string, string] => [p, k]));

describe('SIGKILL', () => {
  const cluster = useCluster({ processes: 2 });
  const ids = {};
  const runs = {};

  async function answer(replica, kind, runId) {
    if (kind === 'event') await replica.ask('runs.send', runId, 'subject', { by: 'test' });
    if (kind !== 'input') return;
    await replica.waiting(runId, 'subject');
    // The call waits for the run, which a gate may hold until the process is killed.
    replica.call('run_respond', { runId, name: 'subject', value: { by: 'test' } }).catch(() => {});
  }

  async function bringTo(replica, [point, kind]: string[], hold = [point]) {
    const tag = `${point} ${kind}`;
    const parks = point === 'during' && WAITING.includes(kind!);
    const job = { tag, kind, hold: parks ? ['after'] : hold, ms: parks ? LONG_WAIT : 1 };
    const runId = (ids[tag] = await replica.start('kinds', job));
    if (parks) return replica.waiting(runId);
    if (point === 'after') await answer(replica, kind, runId);
    await replica.held(tag, hold[0]);
    if (tag === 'during parallel')
      await replica.when(runId, ({ steps }) =>
        steps.some(({ name, status }) => name === 'sibling' && status === 'completed'),
      );
  }

  // Every run is brought to a point of its own, so that one kill serves them all.
  beforeAll(async () => {
    const a = await cluster.boot('a', { holds: true, carrierIsDown: true });
    const isLast = ([point, kind]) => point === 'during' && kind === 'transaction';
    const cases = casesOf([...ACTING, ...UNREPEATABLE, ...WAITING]);
    ids['undo'] = await a.start('saga', { tag: 'undo', hold: ['undo'] });
    await a.held('undo', 'undo');
    await Promise.all(cases.map((c) => bringTo(a, c, isLast(c) ? ['before', 'during'] : [c[0]])));
    // On SQLite nothing else moves once a transaction is open.
    await a.ask('probe.release', 'during transaction', 'before');
    await a.held('during transaction', 'during');
    await a.kill();

    const b = await cluster.boot('b');
    const unanswered = casesOf(['event', 'input'], ['before', 'during']);
    await Promise.all(unanswered.map(([point, kind]) => answer(b, kind, ids[`${point} ${kind}`])));
    await Promise.allSettled(Object.values(ids).map((runId) => b.ended(runId)));
    for (const [tag, runId] of Object.entries(ids)) runs[tag] = await b.get(runId);
  }, SCENARIO_TIMEOUT);

  async function expectFinished(point, kind, subjects) {
    const tag = `${point} ${kind}`;
    expect(runs[tag]).toMatchObject({
      status: 'completed',
      output: { first: `first of ${tag} by a`, last: `last of ${tag} by b` },
    });
    const effects = { first: 1, subject: subjects, last: 1, ...OTHER_EFFECTS[kind] };
    expect(await cluster.counts(tag)).toEqual(effects);
    if (!subjects) return;
    expect(runs[tag].output.subject).toBe(`subject of ${tag} by ${point === 'after' ? 'a' : 'b'}`);
  }

  it.each(casesOf([...ACTING, ...UNREPEATABLE], ['before', 'after']))(
    '%s %s: the run finishes, and nothing is repeated',
    (point, kind) => expectFinished(point, kind, 1),
  );

  it.each(['step', 'idempotentTool', 'child', 'parallel'])(
    'during %s: only what was in flight runs again',
    (kind) => expectFinished('during', kind, 2),
  );

  it('during step: the repeat has the same idempotency key, and uses no attempt', async () => {
    const [first, killed, repeat] = await cluster.effects('during step');
    expect(repeat!.key).toBe(killed!.key);
    expect(repeat!.key).not.toBe(first!.key);
    expect(runs['during step'].steps.map(({ attempts }) => attempts)).toEqual([1, 1, 1]);
  });

  it('during transaction: it is applied exactly once', () =>
    expectFinished('during', 'transaction', 1));

  it.each(UNREPEATABLE)(
    'during %s: the outcome is unknown, and it is not repeated',
    async (kind) => {
      expect(runs[`during ${kind}`]).toMatchObject({
        status: 'failed',
        error: { code: 'outcome_unknown', step: 'subject' },
      });
      expect(await cluster.counts(`during ${kind}`)).toEqual({ first: 1, subject: 1 });
    },
  );

  it.each(casesOf(['event', 'input']))('%s %s: the run gets its value', async (point, kind) => {
    await expectFinished(point, kind, undefined);
    expect(runs[`${point} ${kind}`].output.subject).toEqual({ by: 'test' });
  });

  it.each(POINTS)('%s sleep: the run wakes', (point) => expectFinished(point, 'sleep', undefined));

  it.each(POINTS)('%s backoff: attempts are not counted anew', (point) =>
    expectFinished(point, 'backoff', 1),
  );

  it.each(['sleep', 'backoff'])('during %s: the wait is not cut short', async (kind) => {
    const effects = await cluster.effects(`during ${kind}`);
    expect(effects.at(-1)!.at - effects[0]!.at).toBeGreaterThanOrEqual(LONG_WAIT);
  });

  it('during an undo: the undoing goes on, and nothing new starts', async () => {
    expect(runs['undo']).toMatchObject({
      status: 'failed',
      error: { step: 'ship' },
      undo: 'complete',
    });
    expect(await cluster.names('undo')).toEqual([
      'reserve',
      'charge',
      'undo charge',
      'undo charge',
      'undo reserve',
    ]);
  });
});
