import { sql, type Sql } from '../sql.js';
import type { ColumnType, TableDefinition } from '../table-definition.js';
import type { TableNames } from '../table-names.js';

type Quote = (identifier: string) => Sql;

/** Quotes an identifier as PostgreSQL and SQLite do. */
export const doubleQuote: Quote = (identifier) => sql.raw(`"${identifier.replaceAll('"', '""')}"`);

/** Quoted column names with commas between them. */
export function columnList(columns: string[], quote: Quote): Sql {
  return sql.join(columns.map(quote));
}

/** The columns and the primary key of a CREATE TABLE. */
export function tableParts(
  table: TableDefinition,
  types: Record<ColumnType, string>,
  quote: Quote,
): Sql[] {
  const columns = Object.entries(table.columns).map(
    ([name, { type, nullable }]) =>
      sql`${quote(name)} ${sql.raw(types[type])}${sql.raw(nullable ? '' : ' NOT NULL')}`,
  );
  return [...columns, sql`PRIMARY KEY (${columnList(table.primaryKey, quote)})`];
}

/** Creates a table and its indexes as PostgreSQL and SQLite do. */
export function createTable(
  names: TableNames,
  table: TableDefinition,
  types: Record<ColumnType, string>,
): Sql[] {
  const target = names.table(table.name);
  const indexes = (table.indexes ?? []).map(({ name, columns, unique, whereNotNull }) => {
    const kind = sql.raw(unique ? 'UNIQUE INDEX' : 'INDEX');
    const where = whereNotNull ? sql`WHERE ${doubleQuote(whereNotNull)} IS NOT NULL` : sql``;
    return sql`CREATE ${kind} IF NOT EXISTS ${names.index(table.name, name)}
      ON ${target} (${columnList(columns, doubleQuote)}) ${where}`;
  });
  const parts = sql.join(tableParts(table, types, doubleQuote));
  return [sql`CREATE TABLE IF NOT EXISTS ${target} (${parts})`, ...indexes];
}

/** The upsert clause of PostgreSQL and SQLite. */
export function upsert(key: string[], columns: string[]): Sql {
  const changes = columns.map(doubleQuote).map((column) => sql`${column} = excluded.${column}`);
  return sql`ON CONFLICT (${columnList(key, doubleQuote)}) DO UPDATE SET ${sql.join(changes)}`;
}

/** The clause with which PostgreSQL and SQLite pass over a duplicate. */
export function insertIgnore(key: string[]): Sql {
  return sql`ON CONFLICT (${columnList(key, doubleQuote)}) DO NOTHING`;
}
