import { DataSource } from 'typeorm';
import { createDatabase, dialect } from '../../support/database.js';

export const analyst = { sub: 'analyst-1', roles: ['analyst'] };

/** The value for this run's database. */
export const pick = (values) => values[dialect];

/** A pool of one, so that the app's next statement gets the connection that a query used. */
export const oneConnection = pick({
  postgres: { poolSize: 1 },
  mysql: { poolSize: 1, multipleStatements: true },
  sqlite: {},
});

/** Runs statements on a connection of their own. */
export async function runOn(options, ...statements) {
  const source = await new DataSource(options).initialize();
  try {
    for (const statement of statements) await source.query(statement);
  } finally {
    await source.destroy();
  }
}

/** A database with one customer, 100 orders and a view. */
export async function createShop() {
  const database = await createDatabase();
  const orders = Array.from({ length: 100 }, (_, index) => `(${index + 1}, 1)`);
  await runOn(
    database.options,
    'CREATE TABLE customers (id integer PRIMARY KEY, name varchar(50) NOT NULL, born date)',
    `CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer,
       FOREIGN KEY (customer_id) REFERENCES customers (id))`,
    'CREATE VIEW names AS SELECT name FROM customers',
    "INSERT INTO customers VALUES (1, 'first', '2020-02-29')",
    `INSERT INTO orders VALUES ${orders.join(', ')}`,
  );
  return database;
}
