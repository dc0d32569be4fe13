import {
  type ConfigurableModuleAsyncOptions,
  ConfigurableModuleBuilder,
  type DynamicModule,
  Module,
  type Provider,
} from '@nestjs/common';
import { getDataSourceToken } from '@nestjs/typeorm';
import type { DataSource } from 'typeorm';
import { ToolRegistry } from '../catalog/tool.registry.js';
import { McpConfigurationError } from '../options/configuration-error.js';
import type { Rule } from '../options/rules.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { errorMessage } from '../storage/errors.js';
import { Database } from '../storage/index.js';
import { ReadOnlyConnection } from '../storage/read-only/index.js';
import {
  DATABASE_RULES,
  type McpDatabaseOptions,
  refuseFaults,
  resolveOptions,
} from './database-options.js';
import { DatabaseLifecycle } from './database.lifecycle.js';

type LateOptions = Omit<McpDatabaseOptions, 'connection'>;

/** The options of `McpDatabaseModule.forRootAsync`. */
export type McpDatabaseAsyncOptions = ConfigurableModuleAsyncOptions<
  LateOptions,
  'createMcpDatabaseOptions'
> &
  Pick<McpDatabaseOptions, 'connection'>;

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } =
  new ConfigurableModuleBuilder<LateOptions>({ moduleName: 'McpDatabase' })
    .setClassMethodName('forRoot')
    .setFactoryMethodName('createMcpDatabaseOptions')
    .build();

/**
 * Gives agents read-only SQL, as the tools `db_query`, `db_tables` and `db_schema`. Connect as a
 * database role that may read only what these callers may see: that is the real boundary.
 *
 * @example
 * ```ts
 * McpDatabaseModule.forRoot({ connection: 'reporting', roles: ['analyst'] });
 * ```
 */
@Module({})
export class McpDatabaseModule {
  static forRoot(options: McpDatabaseOptions): DynamicModule {
    refuseFaults(DATABASE_RULES.forRoot(options, ''));
    const base = ConfigurableModuleClass.forRoot(options);
    return assemble(base, DATABASE_RULES.forRoot, options.connection);
  }

  /** `connection` goes beside `useFactory`, and the rest in its result. */
  static forRootAsync(options: McpDatabaseAsyncOptions): DynamicModule {
    refuseFaults(DATABASE_RULES.forRootAsync(options, ''));
    const base = ConfigurableModuleClass.forRootAsync(options);
    return assemble(base, DATABASE_RULES.factory, options.connection);
  }
}

function assemble(base: DynamicModule, rule: Rule, name?: string): DynamicModule {
  const optional = [getDataSourceToken(name), ToolRegistry, Database, SETTINGS];
  const lifecycle: Provider = {
    provide: DatabaseLifecycle,
    inject: [MODULE_OPTIONS_TOKEN, ...optional.map((token) => ({ token, optional: true }))],
    useFactory(
      options: McpDatabaseOptions,
      dataSource?: DataSource,
      registry?: ToolRegistry,
      database?: Database,
      core?: Settings,
    ) {
      const settings = resolveOptions(options, rule);
      if (!registry || !database || !core) throw fault('import McpModule.forRoot() as well.');
      const connection = connect(dataSource, name);
      return new DatabaseLifecycle(
        settings,
        connection,
        registry,
        database,
        core.storage.tablePrefix,
      );
    },
  };
  return { ...base, module: McpDatabaseModule, providers: [...(base.providers ?? []), lifecycle] };
}

function connect(dataSource: DataSource | undefined, name?: string): ReadOnlyConnection {
  if (!dataSource) {
    const which = name ? `connection named '${name}'` : 'default connection';
    throw fault(`TypeORM has no ${which}. Give connection the name in a TypeOrmModule.forRoot().`);
  }
  try {
    return new ReadOnlyConnection(dataSource);
  } catch (error) {
    throw fault(errorMessage(error));
  }
}

function fault(message: string): Error {
  return new McpConfigurationError([`McpDatabaseModule: ${message}`]);
}
