import { readFileSync } from 'node:fs';
import { AgentsService } from '../../src/features/agents/index.js';
import { ApprovalsService, WorkflowsService } from '../../src/index.js';
import { withApp } from '../support/app.js';
import { createDatabase } from '../support/database.js';
import { useModelServer } from '../support/model-server.js';
import {
  fixtureVersions,
  loadFixture,
  packageVersion,
  readFixture,
  refuseToOverwrite,
  tablesOf,
} from './fixture.js';
import { asClerk, asManager, bootShop, clerk, DeskAgent, LABEL, ODD_TEXT, world } from './shop.js';
import { readViews } from './views.js';

const server = useModelServer();

it('has a fixture of every earlier release, which cannot be written again', () => {
  const versions = readFileSync('CHANGELOG.md', 'utf8').match(/(?<=^## )\d\S+/gm) ?? [];
  const earlier = versions.filter((version) => version !== packageVersion());

  expect(earlier).toContain('0.1.0');
  for (const version of earlier)
    expect(() => refuseToOverwrite(version)).toThrow('a released fixture never changes');
});

describe.each(fixtureVersions())('a database written by %s', (version) => {
  const fixture = readFixture(version);
  const { runIds, keys, views } = fixture.facts;
  const isEncrypted = version !== '0.1.0';
  let database, host, viewsNow;
  let workflows: WorkflowsService;

  beforeAll(async () => {
    database = await createDatabase();
    await loadFixture(fixture, database.options);
    const reader = await bootShop(database, server.model, { isEncrypted, worker: false });
    viewsNow = await readViews(reader, runIds).finally(reader.close);
    host = await bootShop(database, server.model, { isEncrypted });
    workflows = host.app.get(WorkflowsService);
  }, 60_000);
  afterAll(async () => {
    await host?.close();
    await database?.drop();
  });
  afterEach(() => void (world.done.length = 0));

  const call = (tool, args) => host.call(tool, args, clerk);
  const ended = (runId) => workflows.wait(runId, { timeout: '20s' });
  const outputOf = async (runId) => {
    const run = await ended(runId);
    expect(run).toMatchObject({ status: 'completed' });
    return run.output;
  };
  const childOf = (name) => views.runs[name].waitingFor.find(({ kind }) => kind === 'child').runId;
  const approve = (runId) =>
    host.app.get(ApprovalsService).decide(views.approvals.find((it) => it.runId === runId).id, {
      approved: true,
      comment: 'After',
      ...asManager,
    });
  const answered = { stock: { sku: 'pen', level: 7 }, answer: { size: 3 } };

  it('wakes a sleeping run, and takes over one that was in a step, under the same key', async () => {
    expect(await outputOf(runIds.nap)).toBe('rested');
    expect(await outputOf(runIds.wire)).toBe('wired');
    expect(world.keys.wire).toBe(keys.wire);
    expect(world.done).toEqual([]);
  });

  it.each(Object.keys(views))('shows all that it showed then: %s', (name) => {
    expect(viewsNow[name]).toMatchObject(views[name]);
  });

  it('has the tables that a new database gets', async () => {
    const shape = await shapeOf(host);
    expect(shape.mcp_runs.indices).toHaveProperty('mcp_runs_due_idx');
    expect(shape).toEqual(await withApp({}, shapeOf));
  });

  it('finishes a run from its checkpoints and an early event, and knows its key', async () => {
    expect((await call('wf_ship', { id: 1, idempotencyKey: 'ship-1' })).data.runId).toBe(
      runIds.ship,
    );
    await workflows.send(runIds.ship, 'parcel', { kilos: 2 });
    expect(await outputOf(runIds.ship)).toMatchObject({
      booked: 1,
      parcel: { kilos: 2 },
      paid: { early: true },
    });
    expect(world.replayed).toEqual(LABEL);
    expect(world.done).toEqual([]);
  });

  it('undoes the steps of a run that is cancelled', async () => {
    await workflows.cancel(runIds.unwanted);
    expect(await ended(runIds.unwanted)).toMatchObject({ status: 'cancelled', undo: 'complete' });
    expect(world.done).toEqual([`void ${LABEL.cents}`]);
  });

  it('checks an answer against the stored question, and takes it', async () => {
    const respond = (size) =>
      call('run_respond', { runId: runIds.ask, name: 'size', value: { size } });
    expect((await respond('large')).isError).toBe(true);
    await respond(3);
    expect(await outputOf(runIds.ask)).toEqual(answered);
    expect(world.done).toEqual([]);
  });

  it('finishes a parent when its child ends', async () => {
    const runId = childOf('bundle');
    await call('run_respond', { runId, name: 'size', value: { size: 3 } });
    expect(await outputOf(runIds.bundle)).toEqual({ child: answered });
    expect(world.done).toEqual([]);
  });

  it('finishes a YAML run from inside a branch', async () => {
    await workflows.send(runIds.restock, 'truck', {});
    expect(await outputOf(runIds.restock)).toEqual({
      notes: ['counted nut', 'counted bolt'],
      level: 7,
    });
    expect(world.done).toEqual(['stock bolt']);
  });

  it('retries a failed run from its undone step', async () => {
    await call('run_retry', { runId: runIds.charge });
    expect(await outputOf(runIds.charge)).toBe('charged');
    expect(world.keys.charge).toBe(keys.charge);
    expect(world.done).toEqual(['hold', 'charge']);
  });

  it('executes a gated call once it is approved', async () => {
    await approve(runIds.refund);
    expect(await outputOf(runIds.refund)).toEqual({ refunded: 1 });
    expect(world.done).toEqual(['refund 1']);
  });

  it('remembers a decision, and takes the next', async () => {
    await approve(runIds.sign);
    expect(await outputOf(runIds.sign)).toMatchObject({
      first: { comment: 'Before' },
      second: { comment: 'After' },
    });
  });

  it('resumes an agent after its approval, and goes on with its thread', async () => {
    server.play('Refunded.', 'Goodbye.');
    await approve(childOf('agent'));
    expect(await outputOf(runIds.agent)).toBe('Refunded.');
    expect(world.done).toEqual(['refund 2']);

    await host.app
      .get(AgentsService)
      .invoke(DeskAgent, { message: 'Thanks', threadId: 'desk' }, asClerk);
    const said = server.requests.map(({ messages }) =>
      messages.map((it) => it.tool_calls?.[0]?.function.name ?? it.content),
    );
    const before = [
      'Any cups?',
      'stock',
      expect.stringContaining('"level":7'),
      'Seven cups.',
      'Refund order 2',
      'refund',
      expect.stringContaining('"refunded":2'),
    ];
    expect(said).toEqual([before, [...before, 'Refunded.', 'Thanks']]);
  });

  it('finishes a run of a deployment, and starts another', async () => {
    const { runId } = (await call('deployment_run', { id: 'recount' })).data;
    for (const id of [runIds.deployed, runId]) {
      await workflows.send(id, 'truck', {});
      expect(await outputOf(id)).toEqual({ level: 7 });
    }
    expect(world.done).toEqual(['stock ink']);
  });

  it('publishes a draft as the same version, and as the next once it is patched', async () => {
    const id = 'recount';
    expect((await call('draft_publish', { id, revision: 1 })).data.version).toBe(1);
    const patch = [{ op: 'replace', path: '/description', value: 'Counts again' }];
    await call('draft_patch', { id, revision: 1, patch });
    expect((await call('draft_publish', { id, revision: 2 })).data.version).toBe(2);
  });

  it('answers a repeated call with its first result', async () => {
    const { data } = await call('place', { note: ODD_TEXT, idempotencyKey: 'order-1' });
    expect(data).toEqual({ placed: ODD_TEXT });
    expect(world.done).toEqual([]);
  });
});

async function shapeOf({ dataSource }) {
  const runner = dataSource.createQueryRunner();
  const tables = await runner.getTables(await tablesOf(dataSource)).finally(() => runner.release());
  const byName = (items, pick) => Object.fromEntries(items.map((item) => [item.name, pick(item)]));
  return byName(tables, ({ columns, indices }) => ({
    columns: byName(columns, (it) => [
      it.type,
      it.length,
      it.collation,
      it.isNullable,
      it.isPrimary,
    ]),
    indices: byName(indices, (it) => [it.columnNames, it.isUnique, it.where]),
  }));
}
