import { type Duration, parseDuration } from '../../../lib/values/duration.js';
import { is, OptionalModule, type Settings } from '../../extension/index.js';

/** The options of `McpDatabaseModule.forRoot`. */
export interface McpDatabaseOptions {
  /** The name of a TypeORM connection. Default: the app's default connection. */
  connection?: string;
  /** A caller needs any one of these. `'*'` is any principal. */
  roles: readonly string[] | '*';
  /** The most rows that one query returns, whatever its `LIMIT`. Default 200, at most 100,000. */
  maxRows?: number;
  /** How long one statement may take. Default `'10s'`, at most an hour. */
  timeout?: Duration;
  /** Lets the app boot although the connection can read the audit log and every caller's runs. */
  allowMcpTables?: boolean;
  /** Required in an app with tenants. It accepts that these callers read every tenant's rows. */
  allTenants?: boolean;
}

/** The options with defaults filled in and the timeout in milliseconds. */
export type DatabaseSettings = ReturnType<typeof resolveOptions>;

/** Takes the module's options, and words its boot errors. */
export const databaseModule = new OptionalModule<
  Omit<McpDatabaseOptions, 'connection'>,
  'McpDatabase'
>('McpDatabase');

const rules = {
  connection: is.text,
  roles: is.roles,
  maxRows: is.countUpTo(100_000),
  timeout: is.duration(1, parseDuration('1h')),
  allowMcpTables: is.flag,
  allTenants: is.flag,
};

const besideFactory: is.Rule = (_, path) => [`${path} goes beside useFactory, not in its result.`];

/** The checks of each way to give options. */
export const DATABASE_RULES = {
  forRoot: is.shape(rules, ['roles']),
  factory: is.shape({ ...rules, connection: besideFactory }, ['roles']),
  beside: { connection: rules.connection },
};

/** Checks the options by `rule`, and fills in the defaults. */
export function resolveOptions(options: McpDatabaseOptions, rule: is.Rule, { auth }: Settings) {
  databaseModule.refuse(rule(options, ''));
  if (auth.tenant && !options.allTenants) {
    throw databaseModule.error(
      "the app has tenants, and SQL cannot be kept to one, so these callers would read every tenant's rows. " +
        'If they may, add this to its options: allTenants: true',
    );
  }
  return {
    roles: options.roles,
    maxRows: options.maxRows ?? 200,
    timeout: parseDuration(options.timeout ?? '10s'),
    allowMcpTables: options.allowMcpTables ?? false,
    allTenants: options.allTenants ?? false,
  };
}
