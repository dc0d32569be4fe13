// One deploy from its start to its end: each test goes on from where the one before it stopped.
import { packageVersion } from '../compat/fixture.js';
import type { Replica } from '../crash/harness/replica.js';
import { until } from '../support/until.js';
import { useFleet } from './fleet.js';
import { describeUpgrade, PREVIOUS } from './previous-release.js';

const manager = { id: 'manager-1', roles: ['manager'] };

/** The effects that a completed run of each workflow has had. */
const EFFECTS = {
  order: ['reserve', 'receive', 'settle'],
  bundle: ['reserve', 'receive', 'settle', 'wrap'],
  tally: ['first', 'second', 'third'],
  refund: ['refund'],
};

describeUpgrade(`a rolling deploy from ${PREVIOUS.version}`, () => {
  const fleet = useFleet();
  /** The id of every run that was started, by its tag. */
  const runIds: Record<string, string> = {};
  /** The effects that each tag must have in the end. */
  const expected: Record<string, string[]> = {};
  /** The run of each call that a client or a parent has made, repeats included. */
  const called: string[] = [];
  const decisions = new Map<string, string>();
  const replicas = {} as Record<'previous' | 'current', Replica>;

  async function start(on: Replica, workflow: keyof typeof EFFECTS, tag: string, more = {}) {
    const tool = workflow === 'refund' ? workflow : `wf_${workflow}`;
    const { structuredContent: run } = await on.call(tool, { tag, ...more });
    expect(run).toHaveProperty('runId');
    expected[tag] = EFFECTS[workflow];
    called.push(run.runId);
    return (runIds[tag] = run.runId as string);
  }

  /** Starts a run that stops inside its second transaction, which has written and not committed. */
  async function startAndHold(on: Replica, tag: string) {
    expected[tag] = EFFECTS.tally;
    runIds[tag] = await on.start('tally', { tag, hold: ['second'] });
    called.push(runIds[tag]);
    await on.held(tag, 'second');
  }

  const deliver = (on: Replica, runId: string) =>
    on.ask('runs.send', runId, 'parcel', { kilos: 2 });
  const approvalOf = (on: Replica, runId: string) =>
    until(async () =>
      (await on.ask('approvals.pending', manager)).find((it) => it.runId === runId),
    );
  const decide = async (on: Replica, { id }, approved = true) => {
    await on.ask('approvals.decide', id, { approved, comment: 'Seen', principal: manager });
    decisions.set(id, approved ? 'approved' : 'rejected');
  };
  const approve = async (on: Replica, runId: string) => decide(on, await approvalOf(on, runId));
  const signed = { status: 'completed', output: { parcel: { kilos: 2 }, comment: 'Seen' } };
  const authorsOf = async (tag: string) =>
    (await fleet.effects(tag)).map(({ name, replica }) => `${name} by ${replica}`);
  const tablesVersion = async () => {
    const rows = await fleet.query('SELECT * FROM mcp_schema_versions');
    return Math.max(...rows.map((row) => row.extended_to ?? row.version));
  };

  async function auditOf(on: Replica, filter = {}, cursor?: string): Promise<any[]> {
    const { items, nextCursor } = await on.ask('audit.find', { ...filter, cursor, limit: 200 });
    return nextCursor ? [...items, ...(await auditOf(on, filter, nextCursor))] : items;
  }

  /** Leaves a run at each kind of wait. */
  async function leaveWaiting(on: Replica, name: string) {
    await start(on, 'order', `${name} event`);
    await start(on, 'bundle', `${name} child`);
    await start(on, 'refund', `${name} gate`);
    await start(on, 'order', `${name} unwanted`);
    await deliver(on, await start(on, 'order', `${name} approval`));
    await on.waiting(runIds[`${name} approval`], 'sign');
  }

  /** Ends the runs of `leaveWaiting` through another replica. */
  async function finishWaiting(on: Replica, name: string) {
    const [event, parent, gate, unwanted, approval] = 'event child gate unwanted approval'
      .split(' ')
      .map((wait) => runIds[`${name} ${wait}`]!);
    const child = (await on.waiting(parent, 'child')).waitingFor[0].runId;
    called.push(child);
    await Promise.all([event, child].map((runId) => deliver(on, runId)));
    await Promise.all([event, child, gate, approval].map((runId) => approve(on, runId)));
    await on.ask('runs.cancel', unwanted);
    expected[`${name} unwanted`] = ['reserve', 'release'];

    for (const runId of [event, parent, approval])
      expect(await on.ended(runId)).toMatchObject(signed);
    expect(await on.ended(gate)).toMatchObject({ status: 'completed' });
    expect(await on.ended(unwanted)).toMatchObject({ status: 'cancelled', undo: 'complete' });
  }

  /** Keeps four clients starting runs and waiting for their results until `work` is done. */
  async function underLoad<T>(on: Replica, name: string, work: () => Promise<T>) {
    let isDone = false;
    let count = 0;
    const client = async () => {
      do {
        const tag = `${name} ${count++}`;
        expect(await on.ended(await start(on, 'tally', tag))).toMatchObject({ output: tag });
      } while (!isDone);
    };
    const clients = Array.from({ length: 4 }, client);
    const [result] = await Promise.all([work().finally(() => (isDone = true)), ...clients]);
    return result;
  }

  let bootCurrent: () => Promise<Replica>;

  it('begins with the previous release alone, which has open runs', async () => {
    const [bootPrevious, boot] = await Promise.all([fleet.load('previous'), fleet.load('current')]);
    bootCurrent = boot;
    const previous = (replicas.previous = await bootPrevious());
    expect(await previous.ask('shop.release')).toBe(PREVIOUS.version);

    await leaveWaiting(previous, 'before');
    await startAndHold(previous, 'spanning');
    expect(await tablesVersion()).toBe(1);
  });

  it('migrates the tables while the previous release works, and has a transaction open', async () => {
    const { previous } = replicas;
    const current = (replicas.current = await underLoad(previous, 'migration', bootCurrent));
    expect(await current.ask('shop.release')).toBe(packageVersion());
    expect(await tablesVersion()).toBe(2);

    await previous.ask('probe.release', 'spanning', 'second');
    expect(await current.ended(runIds.spanning)).toMatchObject({ status: 'completed' });
    expect(await authorsOf('spanning')).toEqual(EFFECTS.tally.map((it) => `${it} by previous`));
  });

  it('finishes the runs from before the migration', () =>
    finishWaiting(replicas.current, 'before'));

  describe.each([
    ['previous', 'current'],
    ['current', 'previous'],
  ] as const)('from the %s release to the %s', (from, to) => {
    it('passes runs, events, approvals and cancellations', async () => {
      await leaveWaiting(replicas[from], from);
      await underLoad(replicas[from], `${from} load`, () => finishWaiting(replicas[to], from));
    });

    it('takes one decision for an approval', async () => {
      const tag = `${from} rejected`;
      const approval = await approvalOf(replicas[from], await start(replicas[from], 'refund', tag));
      expected[tag] = [];
      await decide(replicas[to], approval, false);

      await expect(decide(replicas[from], approval)).rejects.toMatchObject({ status: 409 });
      expect((await replicas[from].ended(runIds[tag])).error.code).toBe('rejected');
    });

    it('knows the idempotency keys of starts and calls', async () => {
      const [run, call] = [`${from} repeated run`, `${from} repeated call`];
      const repeat = async (on: Replica) => [
        await start(on, 'tally', run, { idempotencyKey: run }),
        (await on.call('place', { tag: call, idempotencyKey: call })).structuredContent,
      ];
      expected[call] = ['place'];

      const first = await repeat(replicas[from]);
      expect(first[1]).toEqual({ placed: `place of ${call} by ${from}` });
      expect(await repeat(replicas[to])).toEqual(first);
    });
  });

  it('shows the same audit rows on both releases', async () => {
    const before = new Date().toISOString();
    const read = async (on: Replica) => (await auditOf(on)).filter(({ at }) => at < before);
    const previous = await read(replicas.previous);
    expect(previous.length).toBeGreaterThan(called.length);
    expect(await read(replicas.current)).toMatchObject(previous);
  });

  /** Kills a replica inside a transaction, and has the other one finish all that it leaves. */
  async function takeOver(dying: keyof typeof replicas, heir: keyof typeof replicas) {
    const tag = `killed ${dying}`;
    await leaveWaiting(replicas[dying], tag);
    await replicas[heir].ask('probe.releaseAll');
    await startAndHold(replicas[dying], tag);
    expect(replicas[dying].process.output()).toBe('');
    await replicas[dying].kill();

    await finishWaiting(replicas[heir], tag);
    expect(await replicas[heir].ended(runIds[tag])).toMatchObject({ status: 'completed' });
    expect(await authorsOf(tag)).toEqual([
      `first by ${dying}`,
      `second by ${heir}`,
      `third by ${heir}`,
    ]);
    await replicas[heir].ask('probe.holdAgain');
  }

  it('takes over when the previous release is killed', () => takeOver('previous', 'current'));

  it('rolls back: the previous release boots on the migrated tables, and takes over', async () => {
    const boot = await fleet.load('previous');
    replicas.previous = await underLoad(replicas.current, 'rollback', boot);
    await takeOver('current', 'previous');
    expect(await tablesVersion()).toBe(2);
  });

  it('upgrades again, and knows every decision that either release took', async () => {
    const { previous } = replicas;
    await leaveWaiting(previous, 'meanwhile');
    const current = (replicas.current = await (await fleet.load('current'))());
    expect(await previous.stop()).toBe(0);
    await finishWaiting(current, 'meanwhile');

    expect(await current.ask('approvals.pending', manager)).toEqual([]);
    for (const [id, status] of decisions)
      expect(await current.ask('approvals.get', id, manager)).toMatchObject({ id, status });
  });

  it('has applied every transaction once, and lost no run', async () => {
    const effects = Object.fromEntries(Object.keys(expected).map((tag) => [tag, [] as string[]]));
    for (const { tag, name } of await fleet.effects()) (effects[tag] ??= []).push(name);
    expect(effects).toEqual(expected);

    const column = async (sql: string) => (await fleet.query(sql)).map(({ id }) => id).toSorted();
    const started = Object.values(runIds).toSorted();
    expect(await column('SELECT id FROM mcp_runs WHERE parent_id IS NULL')).toEqual(started);
    expect(await column('SELECT id FROM mcp_runs WHERE ended_at IS NULL')).toEqual([]);
    for (const replica of Object.values(replicas)) expect(replica.process.output()).toBe('');
  });

  it('has one audit row for each call and each decision, whichever release wrote it', async () => {
    const calls = (await auditOf(replicas.current, { kind: 'call' })).filter(
      ({ tool }) => tool !== 'place',
    );
    expect(calls.map(({ runId }) => runId).toSorted()).toEqual(called.toSorted());
    const taken = await auditOf(replicas.current, { kind: 'decision', outcome: 'ok' });
    expect(taken.map((row) => row.arguments.approvalId).toSorted()).toEqual(
      [...decisions.keys()].toSorted(),
    );
  });
});
