// Writes the fixture of the version in package.json, for the database in TEST_DATABASE_URL.
import 'reflect-metadata';
import assert from 'node:assert/strict';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentsService } from 'nest-durable-mcp/agents';
import { ApprovalsService, mcpMigrations, WorkflowsService } from 'nest-durable-mcp';
import { createDatabase, dialect } from '../support/database.js';
import { startModelServer } from '../support/model-server.js';
import { until } from '../support/until.js';
import { bootDepot } from './depot.js';
import {
  type Fixture,
  loadFixture,
  packageVersion,
  refuseToOverwrite,
  saveFixture,
  tablesOf,
  withConnection,
} from './fixture.js';
import { asClerk, asManager, bootShop, clerk, DeskAgent, ODD_TEXT, world } from './shop.js';
import { readViews } from './views.js';
import { addInTransaction, fillDepot, interruptDepot } from './write-depot.js';

const draft = {
  name: 'recount',
  description: 'Counts before and after a delivery',
  start: 'before',
  steps: {
    before: { use: 'stock', with: { sku: 'ink' }, routes: { ok: 'truck' } },
    truck: { wait: 'truck', routes: { truck: '__end__' } },
  },
  output: { level: '${{ steps.before.level }}' },
};

const version = packageVersion();
refuseToOverwrite(version);
new NodeTracerProvider().register();
const database = await createDatabase();
const server = await startModelServer();
let host;
try {
  const schema = await recordSchema();
  // An app that has been given a key has rows in the clear too.
  host = await bootShop(database, server.model);
  const inTheClear = { ...(await startWithoutKey()), deployed: await author('recount') };
  await host.close();

  host = await bootDepot(database, server.model);
  world.isBankUp = false;
  const depot = { ...(await fillDepot(host)), writtenAt: Date.now() };
  const runIds = { ...inTheClear, sealed: await author('sealed'), ...(await startWithKey()) };
  const { answered } = await interruptDepot(host, depot);
  // The rows are taken from under a live app, as a crash just after this commit would leave them.
  const isolation = dialect === 'sqlite' ? 'SERIALIZABLE' : 'REPEATABLE READ';
  const rows = await host.dataSource.transaction(isolation, async (manager) => {
    await addInTransaction(host, depot, manager);
    return readRows(manager);
  });
  Object.assign(depot.oauth, { answered: await answered });
  await host.close();

  const facts = { runIds, keys: world.keys, depot, views: undefined };
  const views = await viewsOf({ schema, rows, facts });
  assert.equal(views.runs.nap.status, 'waiting', 'The sleep ended too soon. Try again.');
  saveFixture(version, { schema, rows, facts: { ...facts, views } });
  console.log(`Wrote ${rows.length} rows for ${version}.`);
} finally {
  await host?.close();
  await server.close();
  await database.drop();
}

/** Reads a copy, since the app goes on from where its rows were taken. */
async function viewsOf(fixture: Fixture) {
  const copy = await createDatabase();
  try {
    await loadFixture(fixture, copy.options);
    const reader = await bootShop(copy, server.model, { isEncrypted: true, worker: false });
    return await readViews(reader, fixture.facts.runIds).finally(reader.close);
  } finally {
    await copy.drop();
  }
}

async function call(tool, args = {}) {
  const { data, text } = await host.call(tool, args, clerk);
  assert.ok(data, text);
  return data;
}

async function start(tool, args = {}, status = 'waiting'): Promise<string> {
  const run = await call(tool, args);
  assert.equal(run.status, status, JSON.stringify(run));
  return run.runId;
}

async function recordSchema() {
  const statements: string[] = [];
  const ignore = () => {};
  const logger = {
    logQuery: (query) => statements.push(query.trim()),
    logQueryError: ignore,
    logSchemaBuild: ignore,
    logMigration: ignore,
    log: ignore,
  };
  const options = { ...database.options, logger, migrations: mcpMigrations() };
  await withConnection(options, (source) => source.runMigrations());
  return statements.filter((statement) => /^(CREATE|ALTER|DROP)\b.*mcp_/is.test(statement));
}

async function readRows(manager) {
  const rows: Fixture['rows'] = [];
  for (const table of await tablesOf(manager)) {
    for (const row of await manager.query(`SELECT * FROM ${table}`)) rows.push({ table, row });
  }
  return rows;
}

async function author(id: string) {
  await call('draft_create', { id, title: 'Recount 📦', draft });
  await call('draft_publish', { id, revision: 1 });
  await call('deployment_save', { id, artifact: id, version: 1 });
  return start('deployment_run', { id });
}

function say(message: string) {
  return host.app.get(AgentsService).invoke(DeskAgent, { message, threadId: 'desk' }, asClerk);
}

async function parked(runId: string, name: string) {
  return until(async () => {
    const { status, waitingFor } = await host.app.get(WorkflowsService).get(runId);
    return status === 'waiting' && waitingFor[0]?.name === name && waitingFor[0];
  });
}

async function startWithoutKey() {
  await call('stock', { sku: ODD_TEXT, token: 'hidden' });
  await host.call('stock', {}, clerk);
  await call('place', { note: ODD_TEXT, idempotencyKey: 'order-1' });

  const ship = await start('wf_ship', { id: 1, idempotencyKey: 'ship-1' });
  await host.app.get(WorkflowsService).send(ship, 'paid', { early: true });
  await parked(ship, 'parcel');
  return {
    ship,
    ask: await start('wf_ask'),
    restock: await start('wf_restock', { skus: ['nut', 'bolt'] }),
    refund: await start('refund', { id: 1 }),
  };
}

async function startWithKey() {
  const workflows: WorkflowsService = host.app.get(WorkflowsService);
  server.play({ calls: [{ name: 'stock', arguments: { sku: 'cup' } }] }, 'Seven cups.', {
    calls: [{ name: 'refund', arguments: { id: 2 } }],
  });
  const answered = await say('Any cups?');
  const agent = await say('Refund order 2');
  assert.equal(agent.status, 'waiting');

  const sign = await start('wf_sign');
  const decision = { approved: true, comment: 'Before', ...asManager };
  await host.app.get(ApprovalsService).decide((await parked(sign, 'first')).approvalId, decision);
  await parked(sign, 'second');

  const runIds = {
    answered: answered.runId,
    agent: agent.runId,
    sign,
    unwanted: await start('wf_ship', { id: 2 }),
    bundle: await start('wf_bundle'),
    charge: await start('wf_charge', {}, 'failed'),
    wire: (await workflows.start('wire', {}, asClerk)).runId,
  };
  await until(() => world.keys.wire);
  const nap = (await workflows.start('nap', {}, asClerk)).runId;
  await parked(nap, 'nap');
  return { ...runIds, nap };
}
