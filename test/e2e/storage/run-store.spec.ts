import { describe, expect, it, jest } from '@jest/globals';
import { newId } from '../../../lib/values/id.js';
import { AuditLog } from '../../../src/audit/index.js';
import { Database, sql } from '../../../src/storage/index.js';
import { RunPruner, SqlRunStore } from '../../../src/storage/runs/index.js';
import { dialect } from '../../support/database.js';
import { until } from '../../support/until.js';
import { clerk, useStorage } from '../engine/harness.js';
import { insertRuns, readsOf, statementsOf } from './many-runs.js';

const storage = useStorage();
const terms = () => ({ token: newId(), duration: 60_000 });
const record = (more = {}) => ({
  id: newId(),
  workflow: 'job',
  version: 1,
  principal: clerk,
  status: 'running',
  input: '1',
  depth: 0,
  cancelRequested: false,
  signals: 0,
  takeovers: 0,
  createdAt: Date.now(),
  ...more,
});
const step = (name, more = {}) => ({
  name,
  ordinal: 1,
  status: 'completed',
  attempts: 1,
  kind: 'step',
  report: '1',
  detail: {},
  startedAt: 1_800_000_000_001,
  endedAt: 1_800_000_000_002,
  ...more,
});
const done = { status: 'completed', output: '2', endedAt: 1_800_000_000_003 };
const claim = (more = {}, store = storage.store) =>
  store.claim({ workflows: [{ name: 'job', version: 1 }], limit: 10, lease: terms(), ...more });
const stepNames = async ({ runId }) =>
  (await storage.store.read(runId)).checkpoints.map(({ name }) => name);

async function leased() {
  const [run, lease] = [record(), terms()];
  await storage.store.create({ run, lease });
  return { runId: run.id, token: lease.token };
}

describe('SqlRunStore', () => {
  it('takes every write twice with the effect of one', async () => {
    const { store } = storage;
    const start = { run: record(), startKey: 'key', lease: terms() };
    const fence = { runId: start.run.id, token: start.lease.token };
    expect([await store.create(start), await store.create(start)]).toEqual([undefined, undefined]);
    expect(await store.checkpoint(fence, step('a'))).toBe(true);
    expect(await store.checkpoint(fence, step('a'))).toBe(true);
    expect(await store.end(fence, done)).toBe(true);
    expect(await store.end(fence, done)).toBe(true);
    expect(await store.read(fence.runId)).toEqual({
      run: { ...start.run, ...done },
      checkpoints: [step('a')],
    });
  });

  it("commits an end's audit row once, and only with the end", async () => {
    const database = new Database(storage.dataSource);
    const log = new AuditLog(database, { redact: [] });
    const store = new SqlRunStore(database, undefined, {
      end: ({ id }, _, commit) =>
        commit(log.prepare({ id, runId: id, kind: 'end', at: new Date(), outcome: 'ok' })),
    });
    const end = (fence) =>
      store.end(fence, done as any, { run: record({ id: fence.runId }) as any });
    const stale = { ...(await leased()), token: newId() };
    const fences = [await leased(), await leased(), stale, await leased()];

    expect(await end(stale)).toBe(false);
    for (let sends = 0; sends < 2; sends++)
      expect(await Promise.all(fences.map(end))).toEqual([true, true, false, true]);
    const held = fences.filter((fence) => fence !== stale).map(({ runId }) => runId);
    const { items } = await log.find();
    expect(items.map(({ runId }) => runId).reverse()).toEqual(held);
    const histories = await Promise.all(fences.map(({ runId }) => store.read(runId)));
    expect(histories.map((history) => history?.run.output)).toEqual(['2', '2', undefined, '2']);
  });

  it("refuses a stale owner's writes, and keeps the others of their batch", async () => {
    const { store } = storage;
    const stale = await leased();
    await store.checkpoint(stale, step('before'));
    await storage.expireLeases();
    const lease = terms();
    const [taken] = await claim({ lease });
    expect(taken.checkpoints).toEqual([step('before')]);

    const fences = [await leased(), stale, await leased(), { ...stale, token: lease.token }];
    const expected = [true, false, true, true];
    const writes = fences.map((fence, n) => store.checkpoint(fence, step(`s${n}`, { ordinal: 2 })));
    expect(await Promise.all(writes)).toEqual(expected);
    expect(await store.renew(fences, 60_000)).toEqual(expected);
    expect(await store.end(stale, done)).toBe(false);
    await store.release([stale]);
    expect(await claim()).toEqual([]);
    expect(await stepNames(stale)).toEqual(['before', 's3']);
    expect((await store.read(stale.runId)).run.status).toBe('running');
  });

  (dialect === 'sqlite' ? it.skip : it)('holds a write back during a takeover', async () => {
    const { database, store } = storage;
    const fence = await leased();
    const blocked =
      dialect === 'postgres'
        ? sql`SELECT 1 FROM pg_stat_activity
            WHERE datname = current_database() AND wait_event_type = 'Lock'`
        : sql`SELECT 1 FROM information_schema.processlist
            WHERE db = DATABASE() AND info LIKE 'INSERT%'`;
    let write!: Promise<boolean>;
    await database.transaction(async (tx) => {
      await tx.execute(sql`UPDATE ${database.table('runs')} SET token = 'next'`);
      write = store.checkpoint(fence, step('late'));
      await until(async () => (await database.query(blocked)).length > 0);
    });
    expect(await write).toBe(false);
    expect(await stepNames(fence)).toEqual([]);
  });

  it('lets nothing revive an ended or released run', async () => {
    const { store } = storage;
    const [ended, released] = [await leased(), await leased()];
    await store.end(ended, done);
    await store.release([ended, released]);
    expect(await store.renew([ended, released], 60_000)).toEqual([false, false]);
    expect(await store.checkpoint(ended, step('late'))).toBe(false);
    expect((await claim()).map(({ run }) => run.id)).toEqual([released.runId]);
  });

  it('claims only due runs of known workflows, at or below their versions', async () => {
    const wanted = [record({ version: 9 }), record({ version: 10 })];
    const others = [record({ version: 11 }), record({ workflow: 'Job' })];
    for (const run of [...others, ...wanted]) await storage.store.create({ run });
    await leased();
    const claimed = await claim({ workflows: [{ name: 'job', version: 10 }] });
    expect(claimed.map(({ run }) => run.id).sort()).toEqual(wanted.map(({ id }) => id));
  });

  it('gives each run to one of several claimers', async () => {
    const runs = Array.from({ length: 60 }, () => record());
    await Promise.all(runs.map((run) => storage.store.create({ run })));
    const ids: string[] = [];
    await until(async () => {
      const claims = await Promise.all([1, 2, 3, 4].map(() => claim({ limit: 7 })));
      ids.push(...claims.flat().map(({ run }) => run.id));
      return ids.length >= runs.length;
    });
    expect(ids.sort()).toEqual(runs.map(({ id }) => id));
  });

  it('gives a key to one run, within a batch and across replicas', async () => {
    const stores = [storage.store, new SqlRunStore(new Database(storage.dataSource))];
    const runs = Array.from({ length: 12 }, () => record());
    const earlier = await Promise.all(
      runs.map((run, n) => stores[n % 2].create({ run, startKey: 'same' })),
    );
    const winners = runs.filter((_, n) => !earlier[n]);
    expect(winners).toHaveLength(1);
    expect(earlier.filter(Boolean)).toEqual(Array(11).fill(winners[0]));
  });

  it('keeps names and values exactly, in a batch of mixed sizes', async () => {
    const fence = await leased();
    const names = ['a', 'A', 'á', `'); DROP TABLE x; -- ? $1 \\ "`, '😀', 'NULL', '{a,b}'];
    const steps = names.map((name, n) =>
      step(name, { ordinal: n, report: JSON.stringify(name.repeat(n === 4 ? 100_000 : 1)) }),
    );
    await Promise.all(steps.map((checkpoint) => storage.store.checkpoint(fence, checkpoint)));
    expect((await storage.store.read(fence.runId)).checkpoints).toEqual(steps);
  });

  it('reads the smallest values that fit, and asks for room first', async () => {
    const fence = await leased();
    const sizes = { a: 50_000, b: 90_000, c: 50_000, d: 10, e: 50_000 };
    for (const [ordinal, [name, size]] of Object.entries(sizes).entries()) {
      const [report, result] = ['1'.repeat(size), '2'.repeat(size)];
      const kind = name === 'b' ? 'input' : 'step';
      await storage.store.checkpoint(fence, step(name, { ordinal, kind, report, result }));
    }
    await storage.store.end(fence, { ...done, output: '3'.repeat(70_000) });
    const asked: number[] = [];
    const admit = async (bytes) => (asked.push(Math.floor(bytes / 10_000)), () => {});
    const read = async (options) => {
      const { run, checkpoints, omitted } = await storage.store.read(fence.runId, {
        admit,
        ...options,
      });
      const values = checkpoints.map(({ report, result }) => (report ?? result ?? '-')[0]).join('');
      return [run.input, run.output?.length, values, omitted && Object.fromEntries(omitted)];
    };
    expect(await read({ valueBytes: 120_000 })).toEqual([
      '1',
      70_000,
      '1-11-',
      { b: 90_000, e: 50_000 },
    ]);
    expect(await read({ valueBytes: 0 })).toEqual(['1', 70_000, '-----', sizes]);
    expect(await read({ valueBytes: 10, withResults: true })).toEqual([
      '1',
      70_000,
      '-2-2-',
      { a: 50_000, c: 50_000, e: 50_000 },
    ]);
    expect(await read({ inputOnly: true })).toEqual(['1', undefined, '', undefined]);
    expect(asked).toEqual([19, 7, 16]);
  });

  it('renews and checkpoints hundreds of runs at once, in opposite orders', async () => {
    const fences = await Promise.all(Array.from({ length: 600 }, leased));
    const results = await Promise.all([
      ...fences.map((fence) => storage.store.checkpoint(fence, step('a'))),
      storage.store.renew(fences.toReversed(), 60_000),
    ]);
    expect(results.flat()).toEqual(Array(1200).fill(true));
  });
});

describe('beside runs that a worker cannot execute', () => {
  const workflows = [
    { name: 'job', version: 3 },
    { name: 'mail', version: 1 },
  ];
  async function strand(zeros) {
    for (const values of [
      { version: 4, due_at: 1 },
      { workflow: "'gone'", due_at: 1 },
      { version: 2, ended_at: 1 },
      { version: 3, due_at: 9e12 },
    ])
      await insertRuns(storage.database, zeros, values);
  }

  it('claims and pages the others in the order of their times, whatever their queue', async () => {
    await strand(2);
    const queues = [{ version: 3 }, { version: 0 }, { workflow: "'mail'" }, { version: 1 }];
    for (const [n, queue] of queues.entries())
      await insertRuns(storage.database, 1, { ...queue, due_at: 2 + n });
    const idle = Array.from({ length: 600 }, (_, n) => ({ name: `idle${n}`, version: 1 }));
    const query = { workflows: [...idle, ...workflows], within: 0, limit: 25 };
    const first = await storage.store.upcoming(query);
    const due = [...first, ...(await storage.store.upcoming({ ...query, after: first.at(-1) }))];
    expect(due.map(({ dueAt }) => dueAt)).toEqual([2, 3, 4, 5].flatMap((at) => Array(10).fill(at)));
    for (const from of [0, 15, 30, 45]) {
      const claimed = await claim({ workflows, limit: 15 });
      expect(claimed.map(({ run }) => run.id).sort()).toEqual(
        due
          .slice(from, from + 15)
          .map(({ id }) => id)
          .sort(),
      );
    }
  });

  async function lookForWork(zeros = 1) {
    await insertRuns(storage.database, zeros, { version: 3, due_at: 2 });
    const limit = 20;
    const found = Math.min(limit, 10 ** zeros);
    const statements = await statementsOf(storage.dataSource, async () => {
      expect(await storage.store.upcoming({ workflows, within: 0, limit })).toHaveLength(found);
      const store = new SqlRunStore(storage.database);
      expect(await claim({ workflows, limit }, store)).toHaveLength(found);
    });
    return statements.filter(({ query }) => query.includes('LIMIT'));
  }

  (dialect === 'sqlite' ? it.skip : it).each([
    ['a few runs', () => 1],
    ['a backlog', (zeros) => zeros],
  ])('reads no more for %s when there are ten times as many', async (_, own) => {
    const { dataSource } = storage;
    async function reads(zeros) {
      await strand(zeros);
      const statements = await lookForWork(own(zeros));
      // Without statistics, PostgreSQL reads the whole of a table this small.
      if (dialect === 'postgres') await dataSource.query('ANALYZE mcp_runs');
      return readsOf(dataSource, statements);
    }
    const [few, many] = [await reads(2), await reads(3)];
    expect(few).toBeGreaterThan(0);
    expect(many).toBeLessThan(2 * few);
  });

  (dialect === 'sqlite' ? it : it.skip)('seeks in the index of its own queues', async () => {
    await strand(2);
    const plan: string[] = [];
    for (const { query, parameters } of await lookForWork()) {
      const steps = await storage.dataSource.query(`EXPLAIN QUERY PLAN ${query}`, parameters);
      plan.push(...steps.map(({ detail }) => detail).filter((it) => it.includes('mcp_runs')));
    }
    const seek = /^SEARCH.*queue_idx \(workflow=\? AND version(<\?|=\? AND .*due_at<\?)\)/;
    // The one other is the look at the first few due runs.
    expect(plan.filter((step) => !seek.test(step))).toEqual([expect.stringContaining('due_idx')]);
  });
});

describe('in a backlog', () => {
  const queue = (tenant, zeros, due_at, more = {}) =>
    insertRuns(storage.database, zeros, { tenant, principal: `'{"id":"ann"}'`, due_at, ...more });
  const tenantsOf = async (claimed) => {
    const ids = sql.join(claimed.map(({ run }) => run.id));
    const rows = await storage.database.query(
      sql`SELECT tenant FROM mcp_runs WHERE id IN (${ids})`,
    );
    return rows.map(({ tenant }) => tenant).sort();
  };

  it('shares a claim among tenants, whatever their queues, and passes what it cannot execute', async () => {
    await queue("'big'", 2, 1);
    await queue("'big'", 2, 2, { version: 0 });
    await queue("'later'", 2, 1, { version: 2 });
    await queue("'mid'", 1, 3);
    await queue("'small'", 1, 4);
    expect((await tenantsOf(await claim({ limit: 6 }))).join()).toBe('big,big,mid,mid,small,small');
    const singles = [];
    for (let n = 0; n < 6; n++) singles.push(...(await claim({ limit: 1 })));
    expect((await tenantsOf(singles)).join()).toBe('big,big,mid,mid,small,small');
  });

  (dialect === 'sqlite' ? it.skip : it)('reads no more for ten times the runs', async () => {
    const { dataSource } = storage;
    async function reads(zeros) {
      await queue("CONCAT('t', d0.n, d1.n)", zeros, 1);
      await queue("CONCAT('asleep', d0.n, d1.n)", zeros, 9e12);
      const store = new SqlRunStore(storage.database);
      // With the clock stopped, only the first claim reviews all due runs.
      const clock = jest.spyOn(performance, 'now').mockReturnValue(performance.now());
      await claim({ limit: 1 }, store);
      const statements = await statementsOf(dataSource, () => claim({ limit: 1 }, store));
      clock.mockRestore();
      await dataSource.query(dialect === 'postgres' ? 'VACUUM ANALYZE mcp_runs' : 'SELECT 1');
      const selects = statements.filter(({ query }) => /^SELECT[^]*LIMIT/.test(query));
      return readsOf(dataSource, selects);
    }
    const [few, many] = [await reads(2), await reads(3)];
    expect(few).toBeGreaterThan(0);
    expect(many).toBeLessThan(2 * few);
  });
});

it('prunes ten times the runs with ten times the statements, and passes old children once', async () => {
  const { database, dataSource } = storage;
  const parent = await leased();
  async function prune(zeros) {
    await insertRuns(database, zeros, { parent_id: `'${parent.runId}'`, ended_at: 1 });
    await insertRuns(database, zeros, { ended_at: 2 });
    const pruner = new RunPruner(database, 1000);
    const statements = await statementsOf(dataSource, async () => {
      while (await pruner.prune());
    });
    const walks = statements.filter(({ query }) => query.includes('ORDER BY ended_at'));
    return { statements: statements.length, walks: walks.length };
  }
  const [few, many] = [await prune(2), await prune(3)];
  expect(many.statements).toBeLessThanOrEqual(10 * few.statements);
  expect([few.walks, many.walks]).toEqual([2, 2]);
  const [{ n }] = await dataSource.query('SELECT COUNT(*) AS n FROM mcp_runs');
  expect(Number(n)).toBe(1 + 100 + 1000);
});
