import type { DataSource } from 'typeorm';
import type { ConnectionProvider } from '../connections/connection.provider.js';
import type { Connector } from '../connections/connector.js';
import type { Executor, SqlCompiler } from '../connections/executor.js';
import type { Sql } from '../sql.js';
import type { TableDefinition } from '../table-definition.js';
import type { TableNames } from '../table-names.js';
import type { SchemaDialect } from './schema-dialect.js';

/** A value that a batch can carry. */
export type BatchValue = string | number | null | undefined;

/**
 * The values that a batch carries: for each column, its type and how to get it from an item.
 * A `payload` is text that holds callers' data: see `payload`.
 */
export type Columns<Item> = Record<
  string,
  [type: 'text' | 'bigint' | 'payload', of: (item: Item) => BatchValue]
>;

/** The rows of a batch, in the order of `new_run`, each with the run that has that id. */
export interface RunBatch {
  /** From `batchRows`. */
  rows: Sql;
  /** The runs table, as `run`. */
  runs: Sql;
  /** Pairs each row with its run, and leaves out those that must not be written. */
  where: Sql;
}

/** What a worker takes from the runs table. */
export interface RunClaim {
  table: Sql;
  /** A SELECT for the ids of the runs that are due. */
  due: Sql;
  /** The assignments that lease a run. They set its `token`, and put off its `due_at`. */
  lease: Sql;
  token: string;
}

/** Why a statement will fail again: a right is `denied`, a table `missing`, or a value `refused`. */
export type Fault = 'denied' | 'missing' | 'refused';

/** Everything in which the databases differ, as far as the module's own tables are concerned. */
export interface Dialect extends SqlCompiler {
  /** The database's clock, in epoch milliseconds. It stands still within one statement. */
  readonly now: Sql;
  /** Ends a SELECT that locks its rows for writing. Like the next two, empty without row locks. */
  readonly forUpdate: Sql;
  /** Ends a SELECT that locks its rows and passes over those that others have locked. */
  readonly skipLocked: Sql;
  /** Ends a SELECT whose rows nobody may change until the transaction ends. */
  readonly forShare: Sql;
  /** Set where a transaction by default reads a snapshot, and only a locking read sees later commits. */
  readonly readsSnapshot?: true;
  /** For the module's own transactions, where a stricter default would make them refuse each other. */
  readonly isolation?: 'READ COMMITTED';
  /** The size of a text column in bytes, or NULL. */
  bytesOf(this: void, column: Sql): Sql;
  readonly quote: (identifier: string) => Sql;
  /** Ends an INSERT: where a row with this key exists, its `columns` take the new values. */
  upsert(key: string[], columns: string[]): Sql;
  /** The same, unless the row has a higher `version`, which must be the last of `columns`. */
  upsertNewer(table: Sql, key: string[], columns: string[], version: string): Sql;
  /** Whether an upsert counts a row that it replaces as two. */
  readonly countsReplacedTwice: boolean;
  /** Ends an INSERT: a row is left out if `key` or another unique one is taken. It may still be counted. */
  insertIgnore(key: string[]): Sql;
  /** Whether an index leaves out the rows that its `whereNotNull` rules out. */
  readonly hasPartialIndexes: boolean;
  /** Follows a table's name, where the planner must be held to these indexes to seek in them. */
  useIndexes?(indexes: Sql[]): Sql;

  /** Set where `batchRows` gives one array of `texts` for a lone item, and one for any larger number. */
  readonly hasArrays?: true;
  /** The items, in order, as the table `batch`, with `new_` before the name of each column. */
  batchRows<Item>(columns: Columns<Item>, items: Item[]): Sql;
  /** What follows FROM to read a batch, and keep its runs from changing. Locks them in order. */
  shareRuns(batch: RunBatch): Sql;
  /** The statement that changes the runs of a batch. Locks them in order. */
  updateRuns(batch: RunBatch, changes: Sql): Sql;
  /** The same, with an INSERT that reads the rows of the changed runs from `batch`, where that is possible. */
  updateRunsAnd?(batch: RunBatch, changes: Sql, insert: Sql): Sql;
  /** Leases the runs that no other worker takes first, and gives their ids. */
  claimRuns(executor: Executor, claim: RunClaim): Promise<{ id: string }[]>;

  faultOf(error: unknown): Fault | undefined;
  isUniqueViolation(error: unknown): boolean;
  /** Whether the database undid the work to break a deadlock, so that it can be sent again. */
  isDeadlock(error: unknown): boolean;

  /** `patience` is how many milliseconds to wait for a connection that the app shares. */
  connections(dataSource: DataSource, patience?: number): ConnectionProvider;
  /** Opens the module's own connections, where the database can have several. */
  readonly connector?: Connector;
  /** Refuses a server or a connection that could not keep the storage's promises. */
  checkServer?(executor: Executor): Promise<void>;
  /** The schema that the connection's options name for its tables. */
  configuredSchema?(dataSource: DataSource): string | undefined;
  /** The name of the schema that holds the tables otherwise, where the database has schemas. */
  readonly currentSchema?: Sql;
  /** How tables that are in use are changed. */
  readonly schema: SchemaDialect;
  /** A query that gives a row if the table exists. */
  findTable(names: TableNames, table: string): Sql;
  /** The statements that create a table and then its indexes. Each is safe to repeat. */
  createTable(executor: Executor, names: TableNames, table: TableDefinition): Promise<Sql[]>;
}
