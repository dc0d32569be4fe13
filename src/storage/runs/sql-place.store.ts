import type { Fence, PlaceStore, PlaceTerms, RunRecord } from '../../../lib/engine/index.js';
import { newId } from '../../../lib/values/id.js';
import type { Executor } from '../connections/executor.js';
import type { Database } from '../database.js';
import { sql, type Sql } from '../sql.js';
import { live, owned, updateFenced } from './fenced-statement.js';
import type { SqlInt } from './rows.js';
import { signalRun } from './signal-run.js';

/** How many runs one transaction admits at most, and how many queues one statement finds. */
const BATCH = 100;

type Place = NonNullable<RunRecord['place']>;
type Limit = Pick<PlaceTerms, 'workflow' | 'limit'>;
type Queue = Omit<PlaceTerms, 'onAdmit'>;

/** A run that gives up its place, or its turn, and another run that the same commit changes. */
interface Departure {
  fence: Fence;
  parentId?: string;
}

/** The runs of one queue that are to get a place, and those that ended without leaving it. */
interface Plan {
  admitted: string[];
  ended: string[];
  isEmpty: boolean;
}

/**
 * Places are given only under the lock on their queue's row, which is taken before any run's. A start
 * takes no such lock: it stores its run as queued and due, and the run's first pass asks for a place.
 */
export class SqlPlaceStore implements PlaceStore {
  constructor(private readonly database: Database) {}

  async joinQueue(fence: Fence, queue: string): Promise<boolean> {
    const changes = sql`queue = ${queue}, place = COALESCE(run.place, 'queued')`;
    return (await updateFenced(this.database, [fence], changes, live))[0]!;
  }

  takePlace({ runId, token }: Fence, terms: PlaceTerms): Promise<boolean | undefined> {
    return this.transact(terms, undefined, async (tx) => {
      const [run] = await tx.query<{ place: Place | null }>(sql`
        SELECT place FROM ${this.database.table('runs')} WHERE id = ${runId} AND token = ${token}`);
      return run && run.place === 'held';
    });
  }

  /** Commits `work`, and with it passes a run's place on, if there are terms for that. */
  leave<T>(
    terms: PlaceTerms | undefined,
    departure: Departure,
    work: (tx: Executor) => Promise<T>,
  ): Promise<T> {
    return terms ? this.transact(terms, departure, work) : this.database.retryingTransaction(work);
  }

  async *fillPlaces(workflows: Limit[]): AsyncGenerator<{ admitted: string[] }> {
    const limits = new Map(workflows.map(({ workflow, limit }) => [workflow, limit]));
    for (let after: string | undefined = ''; after !== undefined;) {
      const queues = await this.withFreePlaces(workflows, after);
      for (const { id, workflow } of queues) {
        const queue = { queue: id, workflow, limit: limits.get(workflow) };
        let admitted: string[];
        do {
          admitted = await this.database.retryingTransaction((tx) => this.admit(tx, queue));
          yield { admitted };
        } while (admitted.length === BATCH);
      }
      after = queues[BATCH - 1]?.id;
    }
  }

  private async transact<T>(
    terms: PlaceTerms,
    departure: Departure | undefined,
    work: (tx: Executor) => Promise<T>,
  ): Promise<T> {
    const { admitted, result } = await this.database.retryingTransaction(async (tx) => ({
      admitted: await this.admit(tx, terms, departure),
      result: await work(tx),
    }));
    terms.onAdmit(admitted);
    return result;
  }

  /** Must begin its transaction, so that what it reads is no older than its lock. */
  private async admit(tx: Executor, queue: Queue, departure?: Departure): Promise<string[]> {
    const { database } = this;
    const [runs, queues] = [database.table('runs'), database.table('queues')];
    // The row always changes, so a database that took its snapshot before the lock refuses to go on.
    await tx.execute(sql`
      INSERT INTO ${queues} (id, workflow, turn) VALUES (${queue.queue}, ${queue.workflow}, ${newId()})
      ${database.dialect.upsert(['id'], ['turn'])}`);
    const { admitted, ended, isEmpty } = await this.plan(tx, queue, departure?.fence.runId);
    await this.lock(tx, [...admitted, departure?.fence.runId, departure?.parentId]);
    if (departure) {
      const [isHeld] = await updateFenced(
        database,
        [departure.fence],
        sql`place = NULL`,
        owned,
        tx,
      );
      if (!isHeld) return [];
    }
    for (const id of ended) {
      await tx.execute(sql`
        UPDATE ${runs} SET place = NULL WHERE id = ${id} AND ended_at IS NOT NULL`);
    }
    const place = queue.limit === undefined ? sql`NULL` : sql`'held'`;
    for (const id of admitted) await signalRun(database, tx, id, sql`place = ${place},`);
    if (isEmpty) await tx.execute(sql`DELETE FROM ${queues} WHERE id = ${queue.queue}`);
    return admitted;
  }

  private async plan(tx: Executor, { queue, limit }: Queue, leaving?: string): Promise<Plan> {
    const ended: string[] = [];
    const first = async (place: Place, count: number) => {
      const found: string[] = [];
      for (let after = ''; found.length < count;) {
        const size = count - found.length + 1;
        const rows = await this.page(tx, queue, place, after, size);
        for (const { id, ended_at } of rows)
          if (id !== leaving) (ended_at === null ? found : ended).push(id);
        if (rows.length < size) break;
        after = rows[size - 1]!.id;
      }
      return found.slice(0, count);
    };
    const held = await first('held', limit ?? 1);
    const room = limit === undefined ? BATCH : Math.min(limit - held.length, BATCH);
    const admitted = await first('queued', room);
    return { admitted, ended, isEmpty: held.length + admitted.length === 0 };
  }

  private page(tx: Executor, queue: string, place: Place, after: string, size: number) {
    const { rows, order = sql`ORDER BY id` } = this.onIndex(sql`${queue}`, place);
    return tx.query<{ id: string; ended_at: SqlInt | null }>(sql`
      SELECT id, ended_at FROM ${rows} AND id > ${after} ${order} LIMIT ${size}`);
  }

  /** A queue's runs. Where the planner takes no hint, it must be asked for an order that only this index has. */
  private onIndex(queue: Sql, place: Place): { rows: Sql; order?: Sql } {
    const { database } = this;
    const runs = sql`${database.pagedTable('runs', {}, ['place'])} WHERE place = ${sql.raw(`'${place}'`)}`;
    return database.dialect.useIndexes
      ? { rows: sql`${runs} AND queue = ${queue}` }
      : {
          rows: sql`${runs} AND queue IN (${queue}, ${queue})`,
          order: sql`ORDER BY queue, place, id`,
        };
  }

  /** In the order of their ids, as every statement locks runs. */
  private async lock(tx: Executor, runIds: (string | undefined)[]): Promise<void> {
    const { database } = this;
    const ids = runIds.filter((id) => id !== undefined);
    if (ids.length < 2) return;
    for (const id of ids.sort()) {
      await tx.query(sql`
        SELECT id FROM ${database.table('runs')} WHERE id = ${id} ${database.dialect.forUpdate}`);
    }
  }

  /** The queues in which a run waits although a place is free, and those that nobody is in. */
  private withFreePlaces(workflows: Limit[], after: string) {
    const { database } = this;
    const held = sql`SELECT COUNT(*) FROM ${this.onIndex(sql`line.id`, 'held').rows} AND ended_at IS NULL`;
    const { rows, order = sql`` } = this.onIndex(sql`line.id`, 'queued');
    const next = sql`SELECT 1 FROM ${rows} ${order} LIMIT 1`;
    const limits = workflows.map(
      ({ workflow, limit = 2 ** 31 }) => sql`WHEN ${workflow} THEN ${sql.raw(limit.toFixed(0))}`,
    );
    return database.query<{ id: string; workflow: string }>(sql`
      SELECT id, workflow FROM ${database.table('queues')} AS line
      WHERE id > ${after} AND workflow IN (${sql.join(workflows.map(({ workflow }) => workflow))})
        AND (${held}) < CASE WHEN (${next}) IS NULL THEN 1
          ELSE CASE workflow ${sql.join(limits, ' ')} END END
      ORDER BY id LIMIT ${BATCH}`);
  }
}
