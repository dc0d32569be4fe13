import type { Executor } from '../executor.js';
import type { Sql } from '../sql.js';
import type { TableDefinition } from '../table-definition.js';
import type { TableNames } from '../table-names.js';

/** Everything in which the supported databases differ. */
export interface Dialect {
  readonly name: 'postgres' | 'mysql' | 'sqlite';
  /** The database's clock, in epoch milliseconds. It stands still within one statement. */
  readonly now: Sql;
  /** Ends a SELECT that locks its rows for writing. Like the next two, empty on SQLite. */
  readonly forUpdate: Sql;
  /** Ends a SELECT that locks its rows and passes over those that others have locked. */
  readonly skipLocked: Sql;
  /** Ends a SELECT whose rows nobody may change until the transaction ends. */
  readonly forShare: Sql;
  readonly placeholder: (position: number) => string;
  readonly quote: (identifier: string) => Sql;
  /** Ends an INSERT: where a row with this key exists, its `columns` take the new values. */
  upsert(key: string[], columns: string[]): Sql;
  /** Ends an INSERT: a row with this key is left alone. MySQL still counts it as matched. */
  insertIgnore(key: string[]): Sql;
  /** Follows a table's name, where the planner must be held to these indexes to seek in them. */
  useIndexes?(indexes: Sql[]): Sql;
  isUniqueViolation(error: unknown): boolean;
  /** Whether the database undid the work to break a deadlock, so that it can be sent again. */
  isDeadlock(error: unknown): boolean;
  /** Refuses a server or a connection that could not keep the storage's promises. */
  checkServer?(executor: Executor): Promise<void>;
  hasTable(executor: Executor, names: TableNames, table: string): Promise<boolean>;
  /** The statements that create a table and then its indexes. Each is safe to repeat. */
  createTable(executor: Executor, names: TableNames, table: TableDefinition): Promise<Sql[]>;
}
