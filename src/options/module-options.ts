import type { NestInterceptor, Type } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import type { Duration } from '../../lib/values/duration.js';
import type { Principal } from '../../lib/values/principal.js';
import type { AuthOptions, Guard, PrincipalInput, Skip } from './auth-options.js';
import type { GuardrailsOptions, RateLimitOptions } from './control-options.js';
import type { ResultsOptions } from './results-options.js';
import type { ToolInfo } from './tool-info.js';

/** The options of `McpModule.forRoot`. Only `name` is required. */
export interface McpModuleOptions {
  /** The server's name, as clients are told it. */
  name: string;
  /** The server's version, as clients are told it. Default `'1.0.0'`. */
  version?: string;
  /** Advice for the model on how to use this server. */
  instructions?: string;
  /** The endpoint's path below the global prefix. Default `'mcp'`. */
  path?: string;
  /** When false the endpoint answers 503 and no worker runs. */
  enabled?: boolean;
  /** The name of the TypeORM connection that holds this module's tables. */
  dataSource?: string;
  /** How callers are identified. By default, by the `req.user` that the app sets. */
  auth?: AuthOptions;
  /**
   * One policy for every tool, asked after guards and validation. Only `true` allows.
   * `args` holds what the method will get, and is absent when tools are listed.
   */
  authorize?(
    principal: Principal,
    tool: ToolInfo,
    args?: Record<string, unknown>,
  ): boolean | Promise<boolean>;
  /** Adds the routes on which people decide approvals, behind the global guards and these. */
  approvals?: { guards: Guard[] };
  /** Calls per principal, or `false` for no limit. Default 600 a minute, counted by each replica. */
  rateLimit?: RateLimitOptions | false;
  /** Run for every tool, before the tool's own. */
  guardrails?: GuardrailsOptions;
  /**
   * Arguments that a client adds to its calls, which are dropped unless the tool declares them.
   * `wait_for_previous`, `toolCallId` and `random_string` always are.
   */
  ignoredArguments?: string[];
  /** Stores long results and sends their first part, so that a model reads the rest with `result_read`. Off by default. */
  results?: ResultsOptions | false;
  /** Browser origins that may call the endpoint, or `['*']`. Default: loopback origins. */
  allowedOrigins?: string[];
  /** `Host` values that the endpoint answers to, with or without a port. Default: any. */
  allowedHosts?: string[];
  /** Global guards, global interceptors and middleware that tools do without, such as a JWT guard in an app that takes API keys. */
  skip?: Skip;
  /**
   * Interceptors to run around every tool. Each global one must be named here or in `skip`, unless
   * the app has only built-in tools and workflow files, which run what is named here. On stdio, a
   * class that `main.ts` would install is built by Nest's injector.
   */
  interceptors?: (NestInterceptor | Type<NestInterceptor>)[];
  /** The audit log, or `false` to keep none. */
  audit?: AuditOptions | false;
  /** Sessions in this process, which 2025 clients need for elicitation and notices. Off by default. */
  sessions?: boolean | { idle?: Duration; max?: number };
  /** Who is calling when the app is run with `nest-durable-mcp stdio`, and what its guards need. */
  stdio?: { principal: PrincipalInput; headers?: Record<string, string> };
  workflows?: WorkflowsOptions;
  storage?: StorageOptions;
  limits?: LimitsOptions;
}

/** The `audit` option. */
export interface AuditOptions {
  /** Keys to mask at any depth, beside the usual ones such as `password` and `token`. */
  redact?: string[];
  /** How long rows are kept, or `false` for ever. Default `false`. */
  retention?: Duration | false;
}

/** The `workflows` option. */
export interface WorkflowsOptions {
  /** Put before a workflow's name to name its tool. Default `'wf_'`. */
  prefix?: string;
  /** How long a call waits for its run before it answers. Default `'10s'`. */
  wait?: Duration;
  /** How long a silent worker keeps its runs before another takes them. Default `'15s'`. */
  lease?: Duration;
  /** How many runs this process executes at once. Default 64. */
  concurrency?: number;
  /** How long ended runs are kept, or `false` for ever. Default `'30d'`. */
  retention?: Duration | false;
  /**
   * Whether this process executes any run that is due (`true`), or none (`false`). By default an app
   * with an HTTP adapter executes any, and a script or stdio only the runs that it starts.
   */
  worker?: boolean;
  /** How long steps in flight get to finish when the app closes. Default `'10s'`. */
  shutdownTimeout?: Duration;
  /**
   * YAML workflows: files, or folders of them. Absolute, or relative to the working directory.
   * Names that start with a dot are skipped, and a link to a folder is followed only if it is
   * listed here.
   */
  files?: readonly string[];
}

/** The `storage` option. */
export interface StorageOptions {
  /** Put before the name of each table. Default `'mcp_'`. */
  tablePrefix?: string;
  /** When false, the app's own migrations create the tables: see `mcpMigrations`. */
  migrate?: boolean;
  /** Opens the transaction of `wf.transaction`, in an app that uses a transaction library. */
  transaction?: <T>(work: (manager: EntityManager) => Promise<T>) => Promise<T>;
  /**
   * Encrypts every stored payload. Each key is 32 bytes in hex. The first one writes, and all read.
   * `false` stores payloads in the clear, even a `@Sensitive()` value in the input of a run.
   */
  encryptionKeys?: string[] | false;
}

/** The `limits` option. */
export interface LimitsOptions {
  /**
   * The size of a call's arguments as JSON. Default 1 MiB. Arguments may also have 262,144 values, or
   * a quarter of a larger limit, where an object or a list counts as ten.
   */
  argumentBytes?: number;
  /** How deeply arguments may nest. Default 32. */
  depth?: number;
  /** The size of a result in a reply to a client, as JSON. Default 1 MiB. */
  resultBytes?: number;
  /** The size of a step's result, an event's payload or an answer, as stored. Default 1 MiB. */
  checkpointBytes?: number;
  /** The size of all of one run's checkpoints. Default 32 MiB, or 32 times a larger `checkpointBytes`. */
  runBytes?: number;
  /** How many steps one run may have. Default 10,000. */
  steps?: number;
  /** How many tools, resources or prompts one page of a list holds. Default 1,000. */
  pageSize?: number;
  /** How long a tool may take. Default `'60s'`. */
  timeout?: Duration;
}

/** The options that shape routes and providers. `forRootAsync` takes them beside `useFactory`. */
export interface McpStaticOptions extends Pick<
  McpModuleOptions,
  'path' | 'dataSource' | 'approvals'
> {
  auth?: Pick<AuthOptions, 'guards' | 'listGuards' | 'decorators'>;
}
