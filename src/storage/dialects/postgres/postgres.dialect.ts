import { errorCode } from '../../../../lib/values/errors.js';
import { PooledConnectionProvider } from '../../connections/pooled-connection.provider.js';
import { sql, type Sql } from '../../sql.js';
import type { Dialect, RunBatch } from '../dialect.js';
import { createTable, standardSql } from '../standard-sql.js';
import { batchRows } from './batch-rows.js';
import { postgresSchema, types } from './postgres-schema.dialect.js';
import { postgresConnector } from './postgres.connector.js';
import { checkServer } from './server.js';

/** What follows FROM to read a batch's runs in the order of their ids. */
export const inOrder = ({ rows, runs, where }: RunBatch) =>
  sql`${rows} CROSS JOIN ${runs} WHERE ${where} ORDER BY run.id`;

const lockedBatch = (batch: RunBatch) =>
  sql`batch AS (SELECT batch.* FROM ${inOrder(batch)} FOR NO KEY UPDATE)`;
const update = ({ runs }: RunBatch, changes: Sql) =>
  sql`UPDATE ${runs} SET ${changes} FROM batch WHERE run.id = batch.new_run`;
const placeholder = (position: number) => `$${position}`;

/** PostgreSQL. */
export const postgres: Dialect = {
  ...standardSql,
  // now() stands still for a whole transaction, and no index serves clock_timestamp().
  now: sql`(extract(epoch FROM statement_timestamp()) * 1000)::bigint`,
  forUpdate: sql`FOR UPDATE`,
  skipLocked: sql`FOR UPDATE SKIP LOCKED`,
  forShare: sql`FOR SHARE`,
  isolation: 'READ COMMITTED',
  bytesOf: (column) => sql`OCTET_LENGTH(${column})`,
  compile: (statement) => statement.compile(placeholder),

  hasArrays: true,
  batchRows,
  shareRuns: (batch) => sql`${inOrder(batch)} FOR SHARE`,
  updateRuns: (batch, changes) => sql`WITH ${lockedBatch(batch)} ${update(batch, changes)}`,
  updateRunsAnd: (batch, changes, insert) =>
    sql`WITH ${lockedBatch(batch)}, changed AS (${update(batch, changes)}) ${insert}`,
  claimRuns: (executor, { table, due, lease }) =>
    executor.query(sql`
      WITH due AS (${due})
      UPDATE ${table} AS run SET ${lease} FROM due WHERE run.id = due.id RETURNING run.id`),

  faultOf(error) {
    const code = String(errorCode(error));
    if (code === '42501') return 'denied';
    if (code === '42P01') return 'missing';
    return /^(22|23|54)\w{3}$/.test(code) ? 'refused' : undefined;
  },
  isUniqueViolation: (error) => errorCode(error) === '23505',
  isDeadlock: (error) => errorCode(error) === '40P01' || errorCode(error) === '40001',

  connections: (dataSource) => new PooledConnectionProvider(dataSource),
  connector: postgresConnector,
  checkServer,
  configuredSchema: ({ options }) => (options.type === 'postgres' ? options.schema : undefined),
  currentSchema: sql`current_schema()`,
  schema: postgresSchema,
  findTable: (names, table) =>
    sql`SELECT 1 WHERE to_regclass(${postgres.compile(names.table(table)).text}) IS NOT NULL`,
  createTable: async (_, names, table) => createTable(names, table, types),
};
