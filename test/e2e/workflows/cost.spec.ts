import { describe, expect, it } from '@jest/globals';
import { Injectable } from '@nestjs/common';
import { McpContext, Workflow, WorkflowsService } from '../../../src/index.js';
import { useApp } from '../../support/app.js';
import { dialect } from '../../support/database.js';
import { until } from '../../support/until.js';
import { watchStatements } from '../storage/storage-fixture.js';

const principal = { id: 'clerk-1', roles: ['clerk'] };

@Injectable()
class Jobs {
  @Workflow({ name: 'ten', description: 'Take ten steps', roles: ['clerk'] })
  async ten(@McpContext() wf) {
    for (let n = 0; n < 10; n++) await wf.step(`step ${n}`, () => n);
  }

  @Workflow({ name: 'patient', description: 'Wait for an event', roles: ['clerk'] })
  async patient(@McpContext() wf) {
    await wf.event('finish', { timeout: '1d' });
  }
}

// The long lease keeps the sweeps, which come once in a lease, out of the counts.
const host = useApp({ providers: [Jobs], mcp: { workflows: { lease: '10m' } } });
const workflows = () => host.app.get(WorkflowsService);
const many = (length, work) => Promise.all(Array.from({ length }, work));
const isPoll = ({ query }) => query.includes('due_at <=');
const written = (statements) =>
  statements
    .filter((statement) => !isPoll(statement))
    .flatMap(({ query }) => /(?:INSERT INTO|UPDATE)[^]*?mcp_(\w+)/.exec(query)?.[1] ?? []);

async function runTen() {
  const { runId } = await workflows().start('ten', {}, { principal });
  expect((await workflows().wait(runId)).status).toBe('completed');
}

describe('the statements of workflows', () => {
  it('are one for each step, two for the run, two for its call’s audit row and one for its end’s', async () => {
    const statements = watchStatements(host.dataSource);
    await runTen();
    expect(written(statements).sort((a, b) => a.localeCompare(b))).toEqual([
      // On PostgreSQL, the end's row is in the statement that ends the run.
      ...Array(dialect === 'postgres' ? 2 : 3).fill('audit'),
      ...Array(2).fill('runs'),
      ...Array(10).fill('steps'),
    ]);
    const reads = statements.filter(({ query }) => /^SELECT[^]*mcp_steps/.test(query));
    // The boot's look for held runs is not the run's.
    expect(reads.filter(({ query }) => !query.includes('step.inbox ='))).toEqual([]);
  });

  it('are shared by runs that overlap', async () => {
    const statements = watchStatements(host.dataSource);
    await many(64, runTen);
    expect(written(statements).length).toBeLessThan(2 * 64);
  });

  it('are one poll a second when idle, however many runs wait', async () => {
    await many(50, () => workflows().start('patient', {}, { principal }));
    await until(async () => (await workflows().list({ status: 'waiting' })).items.length === 50);
    const statements = watchStatements(host.dataSource);
    await until(() => statements.some(isPoll));
    const [seen, since] = [statements.length, performance.now()];
    await until(() => statements.length >= seen + 2);
    // A slow machine only lowers the rate. The margin is for how late the first poll was noticed.
    expect(statements.length - seen).toBeLessThanOrEqual((performance.now() - since) / 1000 + 1);
    expect(statements.slice(seen).filter((statement) => !isPoll(statement))).toEqual([]);
  });
});
