import type { DataSource, EntityManager, QueryRunner } from 'typeorm';
import { isInspecting } from '../options/inspection.js';
import type { ConnectionProvider } from './connections/connection.provider.js';
import { executorOn, type Executor } from './connections/executor.js';
import { GroupCommitWriter } from './connections/group-commit.writer.js';
import { inSavepoint, inTransaction } from './connections/in-transaction.js';
import { STATEMENT_MS, withDeadline } from './connections/limits.js';
import { OwnConnectionProvider } from './connections/own-connection.provider.js';
import type { Lane } from './connections/own-pools.js';
import { dialectOf, tableNamesOf, transactionDialectOf } from './dialects/dialect-of.js';
import type { Dialect } from './dialects/dialect.js';
import type { Joiner } from './dialects/transaction-dialect.js';
import { isInterrupted, unavailable } from './errors.js';
import { explainFault, explainMigrationFault } from './migrations/explain-fault.js';
import { MigrationSupervisor } from './migrations/migration.supervisor.js';
import { MIGRATION_PATIENCE_MS, Migrator } from './migrations/migrator.js';
import { MIGRATIONS } from './migrations/versions.js';
import { PayloadCipher } from './payloads/payload.cipher.js';
import { sql, type Sql } from './sql.js';
import { checkTablePrefix, type TableNames } from './table-names.js';

const DEADLOCK_ATTEMPTS = 4;
/** A renewal gets at least this long, however short the lease. */
const MIN_RENEWAL_MS = 2000;

/** How the tables are named and made. */
export interface DatabaseOptions {
  tablePrefix?: string;
  migrate?: boolean;
  /** In hex. The first one writes. */
  encryptionKeys?: readonly string[];
  /** How many milliseconds a statement waits for a connection that it shares with the app. */
  patience?: number;
  /** How many milliseconds a statement on a connection of the module's own may take. */
  timeout?: number;
  /** For how many milliseconds a migration may make no progress. */
  migrationPatience?: number;
}

/** One kind of row for the group-commit writer. Batches are told apart by this object's identity. */
export interface WriteKind<Item, Result> {
  /**
   * Writes all the items or none, and gives a result for each, in order. It must be safe to
   * repeat: a batch whose commit was never confirmed is sent again, whole or item by item.
   */
  flush(database: Database, items: Item[]): Promise<Result[]>;
  /** Roughly how much the item adds to a statement. */
  bytes?(item: Item): number;
}

/** The module's tables, on the host's TypeORM connection. */
export class Database implements Executor {
  readonly cipher: PayloadCipher;
  private readonly writers = new Map<object, GroupCommitWriter<unknown, unknown>>();
  // Made on first use, so that an unsupported driver is refused by `open`.
  private provider?: ConnectionProvider;
  private knownNames?: TableNames;
  private joiner?: Joiner;

  constructor(
    readonly dataSource: DataSource,
    private readonly options: DatabaseOptions = {},
  ) {
    this.cipher = new PayloadCipher(options.encryptionKeys);
  }

  get dialect(): Dialect {
    return dialectOf(this.dataSource);
  }

  /** The app's connections, on which its own writes are made. */
  get connections(): ConnectionProvider {
    return (this.provider ??= this.dialect.connections(this.dataSource, this.options.patience));
  }

  get names(): TableNames {
    return (this.knownNames ??= tableNamesOf(this.dataSource, this.options.tablePrefix));
  }

  /** Checks the database, and brings the tables up to date unless `migrate` is false. */
  async open(): Promise<void> {
    const { dialect, names } = this;
    checkTablePrefix(names.prefix);
    if (isInspecting()) return;
    await dialect.checkServer?.(this);
    // Asked now, since a transaction of the app's must not wait for another connection.
    this.joiner = await transactionDialectOf(this.dataSource).joiner(this);
    const migrator = new Migrator(this, dialect, names);
    if (this.options.migrate === false) return migrator.requireCurrent();
    if (await migrator.isCurrent()) return;
    try {
      await this.migrate();
    } catch (error) {
      throw explainMigrationFault(error, dialect, names.prefix);
    }
  }

  /** Waits for the queued writes, for as long as a statement may take. Those that are left fail. */
  async close(): Promise<void> {
    const writers = () => [...this.writers.values()];
    const drain = async () => {
      do {
        await Promise.all(writers().map((writer) => writer.drained()));
      } while (writers().some((writer) => !writer.idle));
    };
    await withDeadline(drain(), this.timeout, () => {
      const error = unavailable('The app shut down before the database took this write.');
      for (const writer of writers()) writer.failQueued(error);
    });
  }

  /** A table's name, ready to go into a statement. */
  table(name: string): Sql {
    return this.names.table(name);
  }

  /** The name of every table that holds data, with its prefix and without quotes. */
  tableNames(): string[] {
    return MIGRATIONS.flatMap(({ tables }) => tables.map(({ name }) => this.names.plain(name)));
  }

  /** The schema that holds the tables, where the database has schemas. */
  async schema(): Promise<string | undefined> {
    const { currentSchema } = this.dialect;
    if (this.names.schema || !currentSchema) return this.names.schema;
    const [row] = await this.query<{ name: string }>(sql`SELECT ${currentSchema} AS name`);
    return row?.name;
  }

  /** A table for a keyset page. `filters` has each filter's value under the name of its index. */
  pagedTable(name: string, filters: Record<string, unknown>, unfiltered: string[] = []): Sql {
    const given = Object.keys(filters).filter((index) => filters[index] !== undefined);
    const indexes = given.length > 0 ? given : unfiltered;
    const named = indexes.map((index) => this.names.index(name, index));
    const hint = named.length > 0 ? this.dialect.useIndexes?.(named) : undefined;
    return hint ? sql`${this.table(name)} ${hint}` : this.table(name);
  }

  /** How many bytes the payload in a column has in the clear. */
  payloadBytes(column: Sql): Sql {
    return this.cipher.clearBytes(column, this.dialect.bytesOf(column));
  }

  /** Runs statements on one query runner, in whatever transaction that runner has open. */
  on(runner: QueryRunner): Executor {
    return executorOn(runner, this.dialect, this.cipher);
  }

  /** A read whose connection breaks is sent once more. */
  query<Row>(statement: Sql): Promise<Row[]> {
    const send = () => this.executorIn('statements', this.timeout).query<Row>(statement);
    return send().catch((error: unknown) => {
      if (isInterrupted(error) && /^\s*(SELECT|SHOW)\b/.test(statement.texts[0] ?? ''))
        return send();
      throw error;
    });
  }

  execute(statement: Sql): Promise<number> {
    return this.executorIn('statements', this.timeout).execute(statement);
  }

  /** Sends the statements that renew leases of that length. Each is given up in time for the next. */
  forLeases(duration: number): Executor {
    const timeout = Math.max(Math.ceil(duration / 3), MIN_RENEWAL_MS);
    return this.executorIn('leases', Math.min(timeout, this.timeout));
  }

  /** Runs `work` in one transaction on the app's pool. Inside it, send statements only through its arguments. */
  async transaction<T>(work: (tx: Executor, manager: EntityManager) => Promise<T>): Promise<T> {
    const { connections, dialect } = this;
    const run = (runner: QueryRunner) =>
      inTransaction(runner, () => work(this.on(runner), runner.manager), dialect.isolation);
    return connections.useAlone?.(run) ?? connections.use(run);
  }

  /** A short transaction of the module's own, which is repeated after a deadlock. */
  async retryingTransaction<T>(work: (tx: Executor) => Promise<T>): Promise<T> {
    const own = this.own('statements', this.timeout);
    if (own) {
      return this.despiteDeadlocks(() => own.transaction((runner) => work(this.on(runner))));
    }
    return this.despiteDeadlocks(() => this.transaction(work));
  }

  /** Writes one item, together with others of its kind that overlap it. Resolves after the commit. */
  write<Item, Result>(kind: WriteKind<Item, Result>, item: Item): Promise<Result> {
    let writer = this.writers.get(kind);
    if (!writer) {
      writer = new GroupCommitWriter<unknown, unknown>((items) =>
        kind.flush(this, items as Item[]),
      );
      this.writers.set(kind, writer);
    }
    return writer.write(item, kind.bytes?.(item) ?? 0) as Promise<Result>;
  }

  /** The same tables through an open transaction, with no group commit and no second try. */
  through(tx: Executor): Database {
    const view = Object.create(this) as Database;
    view.query = (statement) => tx.query(statement);
    view.execute = (statement) => tx.execute(statement);
    view.retryingTransaction = (work) => inSavepoint(tx, () => work(tx));
    view.write = async (kind, item) => (await kind.flush(view, [item]))[0]!;
    return view;
  }

  /** Gives `work` such a view of a transaction of the app's, whatever the app has set in it. */
  async join<T>(tx: Executor, work: (database: Database) => Promise<T>): Promise<T> {
    this.joiner ??= await transactionDialectOf(this.dataSource).joiner(this);
    return this.joiner(tx, (own) => work(this.through(own)));
  }

  private migrate(): Promise<void> {
    const { dialect, names } = this;
    const patience = this.options.migrationPatience ?? MIGRATION_PATIENCE_MS;
    const up = (executor: Executor) => new Migrator(executor, dialect, names, { patience }).up();
    const { connector, schema } = dialect;
    const holder = this.own('leases', this.timeout);
    if (!connector || !holder || !schema.lock) return up(this);
    const parts = { database: this, connector, lock: schema.lock, holder, patience };
    return new MigrationSupervisor(parts).run(up);
  }

  private get timeout(): number {
    return this.options.timeout ?? STATEMENT_MS;
  }

  private own(lane: Lane, timeout: number): OwnConnectionProvider | undefined {
    const { connector } = this.dialect;
    return connector && new OwnConnectionProvider(this.dataSource, connector, lane, timeout);
  }

  private executorIn(lane: Lane, timeout: number): Executor {
    const own = this.own(lane, timeout);
    return {
      query: <Row>(statement: Sql) => {
        const send = (runner: QueryRunner) => this.on(runner).query<Row>(statement);
        return this.despiteDeadlocks(() => (own ?? this.connections).use(send));
      },
      execute: (statement) => {
        const send = (runner: QueryRunner) => this.on(runner).execute(statement);
        return this.despiteDeadlocks(() => own?.useForWrite(send) ?? this.connections.use(send));
      },
    };
  }

  private async despiteDeadlocks<T>(work: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await work();
      } catch (error) {
        if (attempt < DEADLOCK_ATTEMPTS && this.dialect.isDeadlock(error)) continue;
        throw explainFault(error, this.dialect, this.names.prefix);
      }
    }
  }
}
