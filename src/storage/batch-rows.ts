import type { Dialect } from './dialects/dialect.js';
import { sql, Sql } from './sql.js';

type Value = string | number | null | undefined;
type Column<Item> = [type: 'text' | 'bigint', of: (item: Item) => Value];

/** The values that a batch carries: for each column, its type and how to get it from an item. */
export type Columns<Item> = Record<string, Column<Item>>;

const SPECIAL = /["\\]/g;

/** The items, in order, as the table `batch`, with `new_` before the name of each column. */
export function batchRows<Item>(dialect: Dialect, columns: Columns<Item>, items: Item[]): Sql {
  const entries = Object.entries(columns);
  if (dialect.name === 'postgres') return postgresRows(entries, items);
  const selects = items.map((item) => {
    const values = entries.map(([name, [, of]]) => sql`${of(item)} AS new_${sql.raw(name)}`);
    return sql`SELECT ${sql.join(values)}`;
  });
  return sql`(${sql.join(selects, ' UNION ALL ')}) AS batch`;
}

/** One text for a lone item and one for any larger number, so that both can be prepared. */
function postgresRows<Item>(columns: [string, Column<Item>][], items: Item[]): Sql {
  const isLone = items.length === 1;
  // A subquery hides an array's length. A planner that knew it would plan each batch anew.
  const [open, close] = isLone ? ['', ''] : ['(SELECT ', '[])'];
  const end = `) AS batch (${columns.map(([name]) => `new_${name}`).join(', ')})`;
  const afterValues = columns.map(
    ([, [type]], index) => `::${type}${close}${index < columns.length - 1 ? `, ${open}` : end}`,
  );
  return new Sql(
    [isLone ? '(SELECT ' : `unnest(${open}`, ...afterValues],
    columns.map(([, [, of]]) => (isLone ? of(items[0]!) : arrayText(items.map(of)))),
  );
}

// Most columns are empty in every row, and `unnest` fills a short array up with NULL.
function arrayText(values: Value[]): string {
  return values.every((value) => value == null) ? '{}' : `{${values.map(elementText).join(',')}}`;
}

function elementText(value: Value): string {
  if (typeof value !== 'string') return String(value ?? 'NULL');
  const isPlain = !value.includes('"') && !value.includes('\\');
  return `"${isPlain ? value : value.replace(SPECIAL, '\\$&')}"`;
}
