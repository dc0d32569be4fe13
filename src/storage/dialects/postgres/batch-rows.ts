import { Payload } from '../../payloads/payload.js';
import { Sql } from '../../sql.js';
import type { BatchValue, Columns } from '../dialect.js';

const SPECIAL = /["\\]/g;
const OTHER_ESCAPE = /\\[bfnrtu]/;

interface Layout<Item> {
  columns: Columns<Item>[string][];
  lone: string[];
  many: string[];
}

const layouts = new WeakMap<object, Layout<never>>();

/** One text for a lone item and one for any larger number, so that both can be prepared. */
export function batchRows<Item>(given: Columns<Item>, items: Item[]): Sql {
  const { columns, lone, many } = layoutOf(given);
  const [first] = items;
  if (first !== undefined && items.length === 1) {
    return new Sql(
      lone,
      columns.map(([type, of]) => {
        const value = of(first);
        return type === 'payload' && value != null ? new Payload([String(value)]) : value;
      }),
    );
  }
  return new Sql(
    many,
    columns.map(([type, of]) => {
      // Most columns are empty in every row, and `unnest` fills a short array up with NULL.
      if (items.every((item) => of(item) == null)) return '{}';
      if (type !== 'payload') return arrayText(items.map(of));
      return new Payload(
        items.map((item) => of(item)?.toString()),
        arrayText,
      );
    }),
  );
}

function layoutOf<Item>(columns: Columns<Item>): Layout<Item> {
  const known = layouts.get(columns) as Layout<Item> | undefined;
  if (known) return known;
  const layout = {
    columns: Object.values(columns),
    lone: textsOf(columns, '(SELECT ', '', ''),
    // A subquery hides an array's length. A planner that knew it would plan each batch anew.
    many: textsOf(columns, 'unnest(', '(SELECT ', '[])'),
  };
  layouts.set(columns, layout);
  return layout;
}

/** `open` and `close` go around each value. */
function textsOf(given: Columns<never>, start: string, open: string, close: string): string[] {
  const columns = Object.entries(given);
  const end = `) AS batch (${columns.map(([name]) => `new_${name}`).join(', ')})`;
  const afterValues = columns.map(
    ([, [type]], index) =>
      `::${type === 'payload' ? 'text' : type}${close}${index < columns.length - 1 ? `, ${open}` : end}`,
  );
  return [start + open, ...afterValues];
}

function arrayText(values: BatchValue[]): string {
  // For printable text and for numbers, an element is written as JSON writes it.
  const json = JSON.stringify(values);
  if (!OTHER_ESCAPE.test(json) && !values.some(isNotFinite)) return `{${json.slice(1, -1)}}`;
  return `{${values.map(elementText).join(',')}}`;
}

function elementText(value: BatchValue): string {
  return typeof value === 'string'
    ? `"${value.replace(SPECIAL, '\\$&')}"`
    : String(value ?? 'NULL');
}

// JSON would write it as null.
function isNotFinite(value: BatchValue): boolean {
  return typeof value === 'number' && !Number.isFinite(value);
}
