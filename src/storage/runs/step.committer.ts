import type { EntityManager, QueryRunner } from 'typeorm';
import {
  EngineError,
  type Checkpoint,
  type Fence,
  type TransactionEnd,
  type TransactionTerms,
} from '../../../lib/engine/index.js';
import { errorCode, errorMessage } from '../../../lib/values/errors.js';
import type { Database } from '../database.js';
import { transactionDialectOf } from '../dialects/dialect-of.js';
import type { CheckpointWriter, PendingCheckpoint } from '../dialects/transaction-dialect.js';
import { sql } from '../sql.js';
import { live } from './fenced-statement.js';
import { rewriteSteps } from './fenced-writes.js';
import { TransactionPlaces } from './transaction-places.js';
import { deadlocked, WatchedTransaction, type Breakdown } from './watched-transaction.js';

/** Runs `work` in a transaction, and gives it the manager through which the app's writes join. */
export type TransactionRunner = <T>(work: (manager: EntityManager) => Promise<T>) => Promise<T>;

const FENCED = new Error('The run has passed to another worker.');
const MAX_CAUSES = 10;

/** Commits an app's writes together with their checkpoint, on one of the app's connections. */
export class StepCommitter {
  private readonly places: TransactionPlaces;
  private writer?: CheckpointWriter;

  constructor(
    private readonly database: Database,
    private readonly runner: TransactionRunner = (work) => database.dataSource.transaction(work),
  ) {
    this.places = new TransactionPlaces(database);
  }

  async run(
    fence: Fence,
    work: (manager: EntityManager) => Promise<Checkpoint>,
    { signal, patience }: TransactionTerms,
  ): Promise<TransactionEnd> {
    const { database } = this;
    const place = await this.places.take();
    let watched: WatchedTransaction | undefined;
    let abort!: () => void;
    // The runner is left waiting for the function: once it had returned, a transaction library
    // would send the function's later writes outside any transaction.
    const abandoned = new Promise<void>((resolve) => {
      abort = () => {
        if (watched?.stage === 'working') resolve(watched.abandon({ error: signal.reason }));
      };
    });
    signal.addEventListener('abort', abort);

    try {
      const dialect = transactionDialectOf(database.dataSource);
      const write = (this.writer ??= await dialect.checkpointWriter(database));
      const transact = () =>
        this.runner(async (manager) => {
          const runner = runnerOf(manager);
          // An app's own transaction function may call this again after a rollback.
          watched?.end();
          watched = undefined;
          const transaction = (watched = await WatchedTransaction.begin(database, runner));
          signal.throwIfAborted();
          place.watch(transaction, patience);
          const checkpoint = await work(manager).finally(() => transaction.close());
          const pending = this.pending(fence, checkpoint, transaction);
          if (!(await write(database.on(runner), pending))) throw FENCED;
        });
      await Promise.race([database.connections.useAlone?.(transact) ?? transact(), abandoned]);
      return this.endOf(watched, uncommitted());
    } catch (error) {
      return this.endOf(watched, error);
    } finally {
      signal.removeEventListener('abort', abort);
      watched?.end();
      place.leave();
    }
  }

  /** A transaction locks its run before it commits, so once the lock is had, its fate is sealed. */
  async wasCommitted({ runId }: Fence, { name, ordinal }: Checkpoint): Promise<boolean> {
    const { database } = this;
    await database.query(
      sql`SELECT id FROM ${database.table('runs')} WHERE id = ${runId} ${database.dialect.forUpdate}`,
    );
    const rows = await database.query(sql`
      SELECT name FROM ${database.table('steps')}
      WHERE run_id = ${runId} AND name = ${name} AND ordinal = ${ordinal} AND status = 'completed'`);
    return rows.length > 0;
  }

  private pending(
    fence: Fence,
    checkpoint: Checkpoint,
    transaction: WatchedTransaction,
  ): PendingCheckpoint {
    const { database } = this;
    return {
      write: async (on, shareRuns) =>
        (await rewriteSteps(database, [{ fence, checkpoint }], on, shareRuns)).every(Boolean),
      async isLeased() {
        try {
          const rows = await database.query(sql`
            SELECT id FROM ${database.table('runs')} AS run
            WHERE id = ${fence.runId} AND token = ${fence.token} AND ${live}`);
          return rows.length > 0;
        } catch (cause) {
          transaction.breakdown ??= { reason: 'could not confirm its lease', cause };
          throw cause;
        }
      },
    };
  }

  /** Only a COMMIT that the server has answered counts. Throws what makes the step fail. */
  private endOf(watched: WatchedTransaction | undefined, error: unknown): TransactionEnd {
    if (watched?.stage === 'committed') return 'committed';
    if (error === FENCED) return 'fenced';
    const breakdown = watched?.breakdown ?? this.breakdownOf(watched, error);
    if ('error' in breakdown) throw breakdown.error;
    return breakdown;
  }

  private breakdownOf(watched: WatchedTransaction | undefined, error: unknown): Breakdown {
    const deadlock =
      watched?.deadlock ?? causesOf(error).find((cause) => this.database.dialect.isDeadlock(cause));
    if (deadlock) return deadlocked(deadlock);
    if (watched || !isConnectionFailure(error)) return { error };
    return { reason: 'could not be opened', cause: error };
  }
}

function runnerOf({ queryRunner }: EntityManager): QueryRunner {
  if (queryRunner?.isTransactionActive && Reflect.get(queryRunner, 'transactionDepth') === 1)
    return queryRunner;
  throw new EngineError(
    'invalid_step',
    'storage.transaction must give its work the manager of a new transaction.',
  );
}

function uncommitted(): EngineError {
  const message =
    'storage.transaction returned without a commit. It must open a new transaction, await its ' +
    'work, and pass on what that throws.';
  return new EngineError('outcome_unknown', message, { uncertain: true });
}

function causesOf(error: unknown): unknown[] {
  const causes: unknown[] = [];
  for (let cause = error; cause && causes.length < MAX_CAUSES; cause = (cause as Error).cause)
    causes.push(cause);
  return causes;
}

// The drivers give some of these errors no code.
function isConnectionFailure(error: unknown): boolean {
  if (EngineError.is(error)) return false;
  return (
    errorCode(error) !== undefined || /connect|pool|released|timeout/i.test(errorMessage(error))
  );
}
