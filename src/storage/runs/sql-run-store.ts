import type {
  Checkpoint,
  ClaimRequest,
  Fence,
  NewRun,
  RunEnd,
  RunHistory,
  RunRecord,
  RunStore,
} from '../../../lib/engine/index.js';
import type { Database } from '../database.js';
import { BATCH_ROWS } from '../group-commit.js';
import { sql, type Sql } from '../sql.js';
import { claimRuns } from './claim-runs.js';
import { FencedBatch, live } from './fenced-batch.js';
import { checkpoints, ends } from './fenced-writes.js';
import { toCheckpoint, toRun, type RunRow, type StepRow } from './rows.js';
import { starts } from './starts.js';

/** The engine's store, in the host's database. */
export class SqlRunStore implements RunStore {
  constructor(private readonly database: Database) {}

  create(run: NewRun): Promise<RunRecord | undefined> {
    return this.database.write(starts, run);
  }

  checkpoint(fence: Fence, checkpoint: Checkpoint): Promise<boolean> {
    return this.database.write(checkpoints, { fence, checkpoint });
  }

  end(fence: Fence, end: RunEnd): Promise<boolean> {
    return this.database.write(ends, { fence, end });
  }

  async claim(request: ClaimRequest): Promise<RunHistory[]> {
    // The steps are read after the claim has committed, when no earlier owner can add to them.
    return this.withSteps(await claimRuns(this.database, request), sql`result`);
  }

  renew(fences: Fence[], duration: number): Promise<boolean[]> {
    return this.updateLeases(fences, sql`due_at = ${this.database.dialect.now} + ${duration}`);
  }

  async release(fences: Fence[]): Promise<void> {
    await this.updateLeases(fences, sql`token = NULL, due_at = ${this.database.dialect.now}`);
  }

  async read(runId: string): Promise<RunHistory | undefined> {
    const rows = await this.database.query<RunRow>(
      sql`SELECT * FROM ${this.database.table('runs')} WHERE id = ${runId}`,
    );
    const [history] = await this.withSteps(rows, sql`CASE WHEN report = 1 THEN result END`);
    return history;
  }

  private async updateLeases(fences: Fence[], changes: Sql): Promise<boolean[]> {
    const held: boolean[] = [];
    for (let start = 0; start < fences.length; start += BATCH_ROWS) {
      const items = fences.slice(start, start + BATCH_ROWS).map((fence) => ({ fence }));
      held.push(...(await new FencedBatch(this.database, items, {}, live).update(changes)));
    }
    return held;
  }

  private async withSteps(runs: RunRow[], result: Sql): Promise<RunHistory[]> {
    if (runs.length === 0) return [];
    const steps = await this.database.query<StepRow>(sql`
      SELECT run_id, name, ordinal, status, attempts, report, ${result} AS result, failure,
        started_at, ended_at
      FROM ${this.database.table('steps')}
      WHERE run_id IN (${sql.join(runs.map(({ id }) => id))})`);
    const byRun = new Map(runs.map(({ id }): [string, Checkpoint[]] => [id, []]));
    for (const step of steps) byRun.get(step.run_id)?.push(toCheckpoint(step));
    return runs.map((row) => ({
      run: toRun(row),
      checkpoints: (byRun.get(row.id) ?? []).sort((a, b) => a.ordinal - b.ordinal),
    }));
  }
}
