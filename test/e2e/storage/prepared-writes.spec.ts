import { beforeEach, describe, expect, it } from '@jest/globals';
import { sql } from '../../../src/storage/index.js';
import { dialect } from '../../support/database.js';
import { until } from '../../support/until.js';
import { useStorage, watchStatements } from './storage-fixture.js';

const storage = useStorage();
let database;

beforeEach(async () => {
  database = await storage.open({}, { poolSize: 1 });
});

describe('the rows of a batch', () => {
  const texts = ['', 'NULL', ' a ', '{"a":"b\\"c"}', '\\', 'a,b', '\0', '\ud83d', '\ude00', '😀'];
  const escapes = ['null', '"', '\\"', "'; $1 ?", '}', '\n', '\\\0', '\uffff', '\uffff0041'];
  const items = [...texts, ...escapes, undefined].map((text, n) => ({ n, text }));
  const read = async (some) => {
    const columns: any = {
      n: ['bigint', ({ n }) => n],
      text: ['text', ({ text }) => text],
      none: ['text', () => undefined],
    };
    const rows = await database.query(
      sql`SELECT * FROM ${database.dialect.batchRows(columns, some)}`,
    );
    return rows.map((row) => [Number(row.new_n), row.new_text, row.new_none]);
  };

  it('keep any text, alone or together', async () => {
    const expected = items.map(({ n, text }) => [n, text ?? null, null]);
    expect(await read(items)).toEqual(expected);
    for (const item of items) expect(await read([item])).toEqual([expected[item.n]]);
    const [none, empty] = [items.at(-1), expected.at(-1)];
    for (const item of items) expect(await read([item, none])).toEqual([expected[item.n], empty]);
  });
});

(dialect === 'postgres' ? describe : describe.skip)('frequent writes on PostgreSQL', () => {
  const insert = (n) => database.execute(sql`INSERT INTO numbers VALUES (${n})`);
  const prepared = () => database.query(sql`SELECT name, statement FROM pg_prepared_statements`);
  const count = async () => (await database.query(sql`SELECT n FROM numbers`)).length;
  const repeat = async (times, work) => {
    for (let n = 0; n < times; n++) await work(n);
  };

  beforeEach(() => database.execute(sql`CREATE TABLE numbers (n integer PRIMARY KEY)`));

  it("are prepared, and still reach the app's logger", async () => {
    const statements = watchStatements(database.dataSource);
    await repeat(20, insert);
    expect(statements).toHaveLength(20);
    expect(await prepared()).toMatchObject([{ statement: statements[19]!.query }]);
    const error = await insert(0).catch((thrown) => thrown);
    expect(database.dialect.isUniqueViolation(error)).toBe(true);
    expect(await insert(20)).toBe(1);
  });

  it('go on unprepared when the server has lost them, as behind a pooler', async () => {
    await repeat(20, insert);
    await database.query(sql`DEALLOCATE ALL`);
    await repeat(20, (n) => insert(20 + n));
    expect(await count()).toBe(40);
    expect(await prepared()).toEqual([]);
  });

  it('go on when another process has prepared the same name', async () => {
    await repeat(20, insert);
    const [{ name }] = await prepared();
    database = await storage.open({}, { poolSize: 1 });
    await database.query(sql`PREPARE ${sql.raw(name)} AS SELECT 1`);
    await repeat(20, (n) => insert(20 + n));
    expect(await count()).toBe(40);
  });

  it('are bounded in number', async () => {
    await repeat(70, (kind) =>
      repeat(8, (n) =>
        database.execute(sql`DELETE FROM numbers WHERE n = ${n} + ${sql.raw(String(kind))}`),
      ),
    );
    expect(await prepared()).toHaveLength(64);
  });

  it('are planned again once a small table has grown', async () => {
    const remove = () => database.execute(sql`DELETE FROM numbers WHERE n = ${-1}`);
    const plan = async () => {
      const [{ name }] = await prepared();
      return JSON.stringify(await database.query(sql`EXPLAIN EXECUTE ${sql.raw(name)} (-1)`));
    };
    await database.execute(sql`ALTER TABLE numbers SET (autovacuum_enabled = false)`);
    await repeat(3, insert);
    await database.execute(sql`ANALYZE numbers`);
    await repeat(20, remove);
    await database.execute(sql`INSERT INTO numbers SELECT generate_series(10, 10000)`);
    expect(await plan()).toContain('Seq Scan');
    await until(async () => {
      await repeat(50, remove);
      return (await plan()).includes('Index');
    });
  });
});
