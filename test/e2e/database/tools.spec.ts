import { TypeOrmModule } from '@nestjs/typeorm';
import { McpDatabaseModule } from '../../../src/index.js';
import { bootApp } from '../../support/app.js';
import { clerk } from '../../support/auth.js';
import { dialect } from '../../support/database.js';
import { analyst, createShop } from './shop.js';

let shop, host;
const query = (sql, format?) => host.call('db_query', { sql, format }, analyst);

beforeAll(async () => {
  shop = await createShop();
  host = await bootApp({
    imports: [
      TypeOrmModule.forRoot({ ...shop.options, name: 'reporting' }),
      McpDatabaseModule.forRootAsync({
        connection: 'reporting',
        // On MySQL the tests' user can read every database.
        useFactory: () => ({ roles: ['analyst'], maxRows: 2, allowMcpTables: dialect === 'mysql' }),
      }),
    ],
  });
});
afterAll(async () => {
  await host?.close();
  await shop?.drop();
});

test('the tools are read-only, and only for the roles', async () => {
  const tools = await host.list(analyst);
  for (const name of ['db_query', 'db_tables', 'db_schema']) {
    expect(tools[name].annotations.readOnlyHint).toBe(true);
    expect(await host.list(clerk)).not.toHaveProperty(name);
  }
  const refused = await host
    .call('db_query', { sql: 'SELECT name FROM names' }, clerk)
    .catch((e) => e);
  expect(JSON.stringify(refused)).not.toContain('first');
  expect((await host.audit({ principalId: clerk.sub }))[0].outcome).toBe('denied');
});

test('json gives capped rows, and keeps columns of the same name', async () => {
  const { data } = await query('SELECT o.id, c.id FROM orders o, customers c ORDER BY o.id');
  expect(data).toEqual({
    columns: ['id', 'id:1'],
    rows: [
      { id: 1, 'id:1': 1 },
      { id: 2, 'id:1': 1 },
    ],
    rowCount: 2,
    truncated: true,
  });
});

test('an empty result has its columns', async () => {
  const { data } = await query('SELECT id FROM orders WHERE id = 0');
  expect(data).toEqual({ columns: ['id'], rows: [], rowCount: 0, truncated: false });
});

test('text keeps each row on its line', async () => {
  const { text } = await query(`SELECT 'a|b\nc' AS "x|y", NULL AS z`, 'text');
  expect(text).toBe('| x\\|y | z |\n| --- | --- |\n| a\\|b\\nc | NULL |\n\n1 row');
  expect((await query('SELECT id FROM orders', 'text')).text).toContain('there are more');
});

test('html escapes cells and column names', async () => {
  const { text } = await query(`SELECT '<script>"&''' AS "<b>"`, 'html');
  expect(text).toContain('<th>&lt;b&gt;</th>');
  expect(text).toContain('<td>&lt;script&gt;&quot;&amp;&#39;</td>');
});

test.each([
  ['SELECT nmae FROM customers', 'nmae', 'error'],
  ['SELECT * FROM missing', 'missing', 'error'],
  ['DELETE FROM orders', 'read-only', 'invalid'],
  ['SELECT 1; SELECT 2', 'one statement', 'invalid'],
])('%j is explained and audited', async (sql, words, outcome) => {
  expect(await query(sql)).toMatchObject({ isError: true, text: expect.stringContaining(words) });
  const rows = await host.audit({ tool: 'db_query' });
  expect(rows.find((row) => row.arguments?.sql === sql).outcome).toBe(outcome);
});

test('db_tables lists tables and views', async () => {
  expect((await host.call('db_tables', {}, analyst)).data.tables).toEqual([
    { name: 'customers', kind: 'table' },
    { name: 'names', kind: 'view' },
    { name: 'orders', kind: 'table' },
  ]);
});

test('db_schema gives columns and keys', async () => {
  const type = expect.stringMatching(/^int/i);
  expect((await host.call('db_schema', { table: 'orders' }, analyst)).data).toEqual({
    name: 'orders',
    kind: 'table',
    columns: [
      { name: 'id', type, nullable: false, primaryKey: true },
      { name: 'customer_id', type, nullable: true, primaryKey: false },
    ],
    foreignKeys: [{ columns: ['customer_id'], table: 'customers', references: ['id'] }],
  });
});

test('db_schema suggests a name, and takes none as SQL', async () => {
  const schemaOf = async (table) => (await host.call('db_schema', { table }, analyst)).text;
  expect(await schemaOf('ordrs')).toContain('Did you mean orders?');
  expect(await schemaOf("orders'; DROP TABLE orders; --")).toContain('There is no table');
});
