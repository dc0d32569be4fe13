import type { EntityManager } from 'typeorm';
import type {
  Checkpoint,
  ClaimRequest,
  EndEffects,
  Fence,
  NewRun,
  PlaceTerms,
  ReadOptions,
  RunEnd,
  RunFailure,
  RunHistory,
  RunQuery,
  RunRecord,
  RunStore,
  TransactionTerms,
  UpcomingQuery,
  Wants,
  InboxPosition,
} from '../../../lib/engine/index.js';
import type { Executor } from '../connections/executor.js';
import type { Database } from '../database.js';
import { payload } from '../payloads/payload.js';
import { isReadable, POSTPONE_MS } from '../payloads/unreadable.js';
import { sql, type Sql } from '../sql.js';
import { claimRuns, measureRuns } from './claim-runs.js';
import { dueTimes, upcomingRuns } from './due-runs.js';
import { live, updateFenced } from './fenced-statement.js';
import { checkpoints, ends, parkRuns, parks, rewrites, rewriteSteps } from './fenced-writes.js';
import { inChunks } from './in-chunks.js';
import { LaneRotation } from './lane.rotation.js';
import { startWithKey } from './keyed-start.js';
import { dueAtLaterVersions } from './later-versions.js';
import { listRuns } from './list-runs.js';
import { parkedBeyondDeadline } from './missed-deadlines.js';
import { readInbox } from './read-inbox.js';
import { readNews, readPayload } from './read-news.js';
import { recordApproval } from './record-approval.js';
import { RunRead } from './read-run.js';
import { type EndAuditor, endWithRecords, recordedEnds, type RowsOfEnd } from './recorded-ends.js';
import {
  STEP_COLUMNS,
  toCheckpoint,
  toRun,
  type RunRow,
  type StepRow,
  type SqlInt,
} from './rows.js';
import { sealOwner } from './seal-owner.js';
import { signalRun } from './signal-run.js';
import { SqlPlaceStore } from './sql-place.store.js';
import { SqlSignalStore } from './sql-signal.store.js';
import { insertFollowUps, starts } from './starts.js';
import { StepCommitter, type TransactionRunner } from './step.committer.js';
import { UnreadableRuns } from './unreadable-runs.js';

/** The engine's store, in the host's database. */
export class SqlRunStore extends SqlSignalStore implements RunStore {
  readonly places: SqlPlaceStore;
  private readonly committer: StepCommitter;
  private readonly unreadable = new UnreadableRuns(this.database.cipher);
  private readonly lanes = new LaneRotation(this.database);

  constructor(
    database: Database,
    runner?: TransactionRunner,
    private readonly auditor?: EndAuditor,
  ) {
    super(database);
    this.places = new SqlPlaceStore(database);
    this.committer = new StepCommitter(database, runner);
  }

  create(run: NewRun): Promise<RunRecord | undefined> {
    const { database } = this;
    if (run.run.key === undefined) return database.write(starts, run);
    return database.retryingTransaction((tx) =>
      startWithKey(database, tx, run, () => database.through(tx).write(starts, run)),
    );
  }

  async claim(request: ClaimRequest): Promise<RunHistory[]> {
    const { database } = this;
    let ids = await claimRuns(database, request, this.lanes);
    if (ids.length > 0 && request.choose)
      ids = await request.choose(await measureRuns(database, ids));
    if (ids.length === 0) return [];
    // The steps are read after the claim has committed, when no earlier owner can add to them.
    const runs = await database.query<RunRow>(sql`
      SELECT *, deadline_at - ${database.dialect.now} AS time_left FROM ${this.runs}
      WHERE id IN (${sql.join(ids)}) AND token = ${request.lease.token} ORDER BY id`);
    const histories = await this.withSteps(runs);
    const readable = new Set(histories.map(({ run }) => run.id));
    const { token, duration } = request.lease;
    const others = runs
      .filter(({ id }) => !readable.has(id))
      .map(({ id }) => ({ runId: id, token }));
    // Another process may have their key.
    await this.release(others, Math.min(POSTPONE_MS, duration / 3));
    for (const row of runs) if (readable.has(row.id)) await sealOwner(database, database, row);
    return histories;
  }

  dueTimes(runIds: string[]) {
    return dueTimes(this.database, runIds);
  }

  dueAtLaterVersions(query: Pick<ClaimRequest, 'workflows'>) {
    return dueAtLaterVersions(this.database, query);
  }

  parkedBeyondDeadline() {
    return parkedBeyondDeadline(this.database);
  }

  upcoming(query: UpcomingQuery) {
    return upcomingRuns(this.database, query);
  }

  renew(fences: Fence[], duration: number): Promise<boolean[]> {
    const changes = sql`due_at = ${this.database.dialect.now} + ${duration}`;
    return this.update(fences, changes, this.database.forLeases(duration));
  }

  async release(fences: Fence[], delay = 0): Promise<void> {
    const { now } = this.database.dialect;
    await this.update(fences, sql`token = NULL, due_at = ${now} + ${Math.ceil(delay)}`);
  }

  checkpoint(
    fence: Fence,
    checkpoint: Checkpoint,
    rewrite = false,
    followUps?: NewRun[],
  ): Promise<boolean> {
    const { database } = this;
    if (!followUps?.length && checkpoint.kind !== 'approval')
      return database.write(rewrite ? rewrites : checkpoints, { fence, checkpoint });
    return database.retryingTransaction(async (tx) => {
      const [isHeld = false] = await rewriteSteps(database, [{ fence, checkpoint }], tx);
      if (!isHeld) return false;
      await recordApproval(database, tx, fence.runId, checkpoint.name);
      await insertFollowUps(database, tx, followUps);
      return true;
    });
  }

  isRefusal(error: unknown): boolean {
    return this.database.dialect.faultOf(error) === 'refused';
  }

  transaction(
    fence: Fence,
    work: (manager: EntityManager) => Promise<Checkpoint>,
    terms: TransactionTerms,
  ) {
    return this.committer.run(fence, work, terms);
  }

  wasCommitted(fence: Fence, checkpoint: Checkpoint): Promise<boolean> {
    return this.committer.wasCommitted(fence, checkpoint);
  }

  news(fence: Fence, wants: Wants) {
    return this.unreadable.watch(fence.runId, readNews(this.database, fence, wants));
  }

  payload({ runId }: Fence, number: number) {
    return this.unreadable.watch(runId, readPayload(this.database, runId, number));
  }

  async dropAnswer({ runId, token }: Fence, name: string, value: string): Promise<void> {
    const [steps, step] = [this.database.table('steps'), sql`run_id = ${runId} AND name = ${name}`];
    const [row] = await this.database.query<{ answer: string | null; answered_at: SqlInt }>(
      sql`SELECT answer, answered_at FROM ${steps} WHERE ${step}`,
    );
    if (row?.answer !== value) return;
    await this.database.execute(sql`
      UPDATE ${steps} SET answer = NULL, answered_at = NULL
      WHERE ${step} AND answered_at = ${Number(row.answered_at)}
        AND EXISTS (SELECT 1 FROM ${this.runs} WHERE id = ${runId} AND token = ${token})`);
  }

  async decide(fence: Fence, failure: RunFailure): Promise<boolean> {
    return (await this.update([fence], sql`failure = ${payload(JSON.stringify(failure))}`))[0]!;
  }

  async resetTakeovers(fence: Fence): Promise<boolean> {
    return (await this.update([fence], sql`takeovers = 0`))[0]!;
  }

  park(fence: Fence, signals: number, wakeAt?: number, leaves?: PlaceTerms): Promise<boolean> {
    const item = { fence, signals, wakeAt };
    if (!leaves) return this.database.write(parks, item);
    return this.places.leave(
      leaves,
      { fence },
      async (tx) => (await parkRuns(this.database, [item], tx))[0]!,
    );
  }

  end(fence: Fence, end: RunEnd, effects: EndEffects = {}): Promise<boolean> {
    const commit = (audit?: RowsOfEnd) => this.commitEnd(fence, end, effects, audit);
    return this.auditor && effects.run ? this.auditor.end(effects.run, end, commit) : commit();
  }

  private commitEnd(
    fence: Fence,
    end: RunEnd,
    { run, parentId, followUps, place }: EndEffects,
    audit?: RowsOfEnd,
  ): Promise<boolean> {
    const { database } = this;
    const item = { fence, end, run, audit };
    if (!followUps?.length && parentId === undefined && !place)
      return database.write(audit || end.subjects ? recordedEnds : ends, item);
    return this.places.leave(place, { fence, parentId }, async (tx) => {
      // The parent first: it has the lower id, and every statement locks runs in that order.
      if (parentId !== undefined) await signalRun(database, tx, parentId);
      const [isHeld = false] = await endWithRecords(database, [item], tx);
      if (isHeld) await insertFollowUps(database, tx, followUps);
      return isHeld;
    });
  }

  read(runId: string, options: ReadOptions = {}): Promise<RunHistory | undefined> {
    return new RunRead(this.database, runId, options).history();
  }

  list(query: RunQuery) {
    return listRuns(this.database, query);
  }

  inbox(inbox: string, after?: InboxPosition) {
    return readInbox(this.database, inbox, after);
  }

  async signals(runIds: string[]): Promise<Map<string, number>> {
    const rows = await inChunks(runIds, (ids) =>
      this.database.query<{ id: string; signals: SqlInt }>(
        sql`SELECT id, signals FROM ${this.runs} WHERE id IN (${sql.join(ids)})`,
      ),
    );
    return new Map(rows.map(({ id, signals }) => [id, Number(signals)]));
  }

  async liveChildren(runId: string): Promise<string[]> {
    const rows = await this.database.query<{ id: string }>(
      sql`SELECT id FROM ${this.runs} WHERE parent_id = ${runId} AND ended_at IS NULL`,
    );
    return rows.map(({ id }) => id);
  }

  private get runs(): Sql {
    return this.database.table('runs');
  }

  private update(fences: Fence[], changes: Sql, on?: Executor): Promise<boolean[]> {
    return inChunks(fences, (chunk) => updateFenced(this.database, chunk, changes, live, on));
  }

  /** Leaves out the runs that hold a value which no key opens. */
  private async withSteps(claimed: RunRow[]): Promise<RunHistory[]> {
    const runs = claimed.filter((row) => !this.unreadable.has(row.id) && isReadable(row));
    if (runs.length === 0) return [];
    const steps = await this.database.query<StepRow>(sql`
      SELECT ${sql.raw(STEP_COLUMNS)}, result, report FROM ${this.database.table('steps')}
      WHERE run_id IN (${sql.join(runs.map(({ id }) => id))})`);
    const byRun = new Map(runs.map(({ id }): [string, Checkpoint[]] => [id, []]));
    for (const step of steps) {
      if (isReadable(step)) byRun.get(step.run_id)?.push(toCheckpoint(step));
      else byRun.delete(step.run_id);
    }
    return runs
      .filter(({ id }) => byRun.has(id))
      .map((row) => ({
        run: toRun(row),
        checkpoints: (byRun.get(row.id) ?? []).sort((a, b) => a.ordinal - b.ordinal),
      }));
  }
}
