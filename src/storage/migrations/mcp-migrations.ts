import type { MigrationInterface, QueryRunner } from 'typeorm';
import { dialectOf, tableNamesOf } from '../dialects/dialect-of.js';
import { executorOn } from '../connections/executor.js';
import { checkTablePrefix, DEFAULT_TABLE_PREFIX } from '../table-names.js';
import { Migrator } from './migrator.js';
import { MIGRATIONS } from './versions.js';

/** Options of `mcpMigrations`. */
export interface McpMigrationsOptions {
  /** The same as the module's `storage.tablePrefix`. Defaults to `'mcp_'`. */
  tablePrefix?: string;
}

/**
 * The module's tables as TypeORM migrations, one per version, for `storage.migrate: false`. They
 * can also run on tables that the module has created itself.
 *
 * @example
 * new DataSource({ type: 'postgres', url, migrations: [...mcpMigrations(), 'migrations/*.js'] });
 */
export function mcpMigrations({
  tablePrefix = DEFAULT_TABLE_PREFIX,
}: McpMigrationsOptions = {}): (new () => MigrationInterface)[] {
  checkTablePrefix(tablePrefix);
  return MIGRATIONS.map(
    (migration) =>
      class McpMigration implements MigrationInterface {
        // TypeORM orders migrations by the last 13 characters of their names.
        readonly name = `NestDurableMcp_${tablePrefix}v${migration.version}_${migration.timestamp}`;

        async up(runner: QueryRunner): Promise<void> {
          await (await migratorOn(runner, tablePrefix)).up(migration.version);
        }

        async down(runner: QueryRunner): Promise<void> {
          await (await migratorOn(runner, tablePrefix)).down(migration);
        }
      },
  );
}

async function migratorOn(runner: QueryRunner, tablePrefix: string): Promise<Migrator> {
  // TypeORM 0.3 has only the older name.
  const dataSource = runner.dataSource ?? runner.connection;
  const dialect = dialectOf(dataSource);
  const executor = executorOn(runner, dialect);
  await dialect.checkServer?.(executor);
  return new Migrator(executor, dialect, tableNamesOf(dataSource, tablePrefix), {
    isInTransaction: runner.isTransactionActive,
  });
}
