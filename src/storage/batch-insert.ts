import { BatchStatement } from './batch-statement.js';
import type { Executor } from './connections/executor.js';
import type { Database } from './database.js';
import type { Columns, Dialect } from './dialects/dialect.js';
import { sql, type Sql } from './sql.js';

/** What the database adds to an insert. */
interface InsertRules {
  /** Columns that the database computes. An item's own values are `batch.new_<column>`. */
  computed?(dialect: Dialect): Record<string, Sql>;
  /** The dialect's `upsert` or `insertIgnore`. */
  onConflict(dialect: Dialect): Sql;
}

/** Inserts a row for each item, in order, with one statement. */
export class BatchInsert<Item> {
  private readonly statement: BatchStatement<Item>;

  constructor(
    private readonly table: string,
    readonly columns: Columns<Item>,
    private readonly rules: InsertRules,
  ) {
    this.statement = new BatchStatement(columns, (database, rows) => this.from(database, rows));
  }

  send(database: Database, items: Item[], on: Executor = database): Promise<unknown> {
    return on.execute(this.statement.of(database, items));
  }

  /** The statement for a table `batch` that has the values as `new_<prefix><column>`. */
  from(database: Database, batch: Sql, prefix = ''): Sql {
    const { dialect } = database;
    const computed = this.rules.computed?.(dialect);
    const names = Object.keys({ ...this.columns, ...computed });
    const values = names.map((name) => computed?.[name] ?? sql.raw(`batch.new_${prefix}${name}`));
    // Without a WHERE, SQLite would read the ON that follows as part of a join.
    return sql`
      INSERT INTO ${database.table(this.table)} (${sql.join(names.map(dialect.quote))})
      SELECT ${sql.join(values)} FROM ${batch} WHERE 1 = 1
      ${this.rules.onConflict(dialect)}`;
  }
}
