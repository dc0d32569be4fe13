import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { DataSource } from 'typeorm';
import { dialect } from '../support/database.js';

const FOLDER = 'test/compat/fixtures';

/** What one version left in one kind of database. */
export interface Fixture {
  /** The statements that made the tables. */
  schema: string[];
  rows: { table: string; row: Record<string, unknown> }[];
  /** What that version said of the rows. */
  facts: { runIds: Record<string, string>; keys: Record<string, string>; views: any; depot?: any };
}

export const packageVersion = (): string =>
  JSON.parse(readFileSync('package.json', 'utf8')).version;
export const fixtureVersions = () => readdirSync(FOLDER).filter((name) => /^\d/.test(name));

const pathOf = (version, extension) => `${FOLDER}/${version}/${dialect}.${extension}`;
const lines = (text: string, separator = '\n') => text.split(separator).filter(Boolean);

export function refuseToOverwrite(version: string) {
  if (!existsSync(pathOf(version, 'sql'))) return;
  throw new Error(
    `${pathOf(version, 'sql')} exists, and a released fixture never changes. ` +
      'Raise the version in package.json to write another.',
  );
}

export function saveFixture(version: string, { schema, rows, facts }: Fixture) {
  const write = (extension, parts: string[]) =>
    writeFileSync(pathOf(version, extension), parts.join('\n') + '\n', { flag: 'wx' });
  mkdirSync(`${FOLDER}/${version}`, { recursive: true });
  write(
    'sql',
    schema.map((statement) => `${statement};`),
  );
  write(
    'jsonl',
    [facts, ...rows].map((line) => JSON.stringify(line)),
  );
}

export function readFixture(version: string): Fixture {
  const read = (extension) => readFileSync(pathOf(version, extension), 'utf8').replaceAll('\r', '');
  const [facts, ...rows] = lines(read('jsonl')).map((line) => JSON.parse(line));
  return { schema: lines(read('sql'), ';\n'), rows, facts };
}

/** The columns that a version of the tables adds, and in which no row has a value. */
export function emptyColumns(rows: Fixture['rows'], { tables, columns }) {
  const added = [
    ...tables.flatMap((it) => Object.keys(it.columns).map((name) => ({ table: it.name, name }))),
    ...columns,
  ];
  const isFilled = (table, name) => rows.some((it) => it.table === table && it.row[name] != null);
  return added
    .filter(({ table, name }) => !isFilled(`mcp_${table}`, name))
    .map(({ table, name }) => `mcp_${table}.${name}`);
}

/** Fills an empty database with no help from the package. */
export const loadFixture = ({ schema, rows }: Fixture, options) =>
  withConnection(options, async (source) => {
    // The fixture was written on MariaDB. On MySQL, the same release chose the other collation.
    const collation = options.type === 'mysql' ? 'utf8mb4_0900_bin' : 'utf8mb4_nopad_bin';
    for (const statement of schema)
      await source.query(statement.replaceAll('utf8mb4_nopad_bin', collation));
    for (const { table, row } of rows) {
      const columns = Object.keys(row).map((column) => source.driver.escape(column));
      const marks = columns.map((_, index) => (dialect === 'postgres' ? `$${index + 1}` : '?'));
      const insert = `INSERT INTO ${table} (${columns.join()}) VALUES (${marks.join()})`;
      await source.query(insert, Object.values(row));
    }
  });

export async function withConnection<T>(options, work: (source: DataSource) => Promise<T>) {
  const source = await new DataSource(options).initialize();
  try {
    return await work(source);
  } finally {
    await source.destroy();
  }
}

/** The names of the package's tables in a database. */
export async function tablesOf(source: Pick<DataSource, 'query'>): Promise<string[]> {
  const schema = dialect === 'postgres' ? 'current_schema()' : 'DATABASE()';
  const tables = await source.query(
    dialect === 'sqlite'
      ? `SELECT name FROM sqlite_master WHERE type = 'table'`
      : `SELECT table_name AS name FROM information_schema.tables WHERE table_schema = ${schema}`,
  );
  return tables
    .map(({ name }) => name)
    .filter((name) => name.startsWith('mcp_'))
    .toSorted();
}
