import type { Database } from './database.js';
import type { Columns } from './dialects/dialect.js';
import { type Sql, SqlTemplate } from './sql.js';
import type { TableNames } from './table-names.js';

/** A statement that reads a batch of items. Where its text recurs, that is built only once. */
export class BatchStatement<Item> {
  private readonly templates = new WeakMap<TableNames, Map<readonly string[], SqlTemplate>>();

  /** `around` is given the dialect's `batchRows`. It must depend on nothing but its arguments. */
  constructor(
    private readonly columns: Columns<Item>,
    private readonly around: (database: Database, rows: Sql) => Sql,
  ) {}

  of(database: Database, items: Item[]): Sql {
    const { dialect, names } = database;
    const rows = dialect.batchRows(this.columns, items);
    if (!dialect.hasArrays) return this.around(database, rows);
    const known = this.templates.get(names)?.get(rows.texts);
    if (known) return known.with(rows.values);
    const statement = this.around(database, rows);
    const template = new SqlTemplate(statement);
    const hasOwnValues = template.texts.length > rows.texts.length;
    if (!hasOwnValues)
      this.templates.set(names, new Map(this.templates.get(names)).set(rows.texts, template));
    return statement;
  }
}
