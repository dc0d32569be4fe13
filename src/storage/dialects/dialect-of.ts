import type { DataSource } from 'typeorm';
import type { Dialect } from './dialect.js';
import { mysql } from './mysql.dialect.js';
import { postgres } from './postgres.dialect.js';
import { sqlite } from './sqlite.dialect.js';

const dialects = new Map<string, Dialect>([
  ['postgres', postgres],
  ['mysql', mysql],
  ['mariadb', mysql],
  ['better-sqlite3', sqlite],
  ['sqlite', sqlite],
  ['sqljs', sqlite],
]);

/** The dialect of a connection. Throws for a driver that is not supported. */
export function dialectOf({ options: { type } }: DataSource): Dialect {
  const dialect = dialects.get(type);
  if (dialect) return dialect;
  throw new Error(
    `McpModule cannot keep its tables on a TypeORM connection of type "${type}". Name a ` +
      `connection of one of these types in its dataSource option: ${[...dialects.keys()].join(', ')}.`,
  );
}
