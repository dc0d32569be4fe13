import type { NestInterceptor, Type } from '@nestjs/common';
import type { SchemaSource } from '../../lib/schema/index.js';
import type { Duration } from '../../lib/values/duration.js';
import type { Principal } from '../../lib/values/principal.js';
import type { Skip } from '../options/auth-options.js';
import type { GuardrailsOptions, RateLimit } from '../options/control-options.js';
import type { ResultsOptions } from '../options/results-options.js';
import type { Icon } from '../options/tool-info.js';
import type { ScheduleOptions } from './schedule-options.js';
import type { ToolContext, TypedSchema } from './tool-context.js';

/** The options of `@Tool`. */
export interface ToolOptions {
  /** What the tool does and when to use it. The model chooses by this. */
  description: string;
  /** Default: the class less `Service` or `Controller`, then the method, in snake case. */
  name?: string;
  /** A name for people. */
  title?: string;
  /** Pictures for a client to show, by `https:`, `http:` or `data:` URL. Listed from revision 2025-11-25. */
  icons?: readonly Icon[];
  /** Up to 64 KiB of JSON, listed as its `_meta` from revision 2025-06-18. */
  meta?: Readonly<Record<string, unknown>>;
  /**
   * The groups that it is in, which `/mcp?tags=` and a grant choose from. A tag is any text without a
   * comma. Default: those of `@ApiTags`.
   */
  tags?: readonly string[];
  /** It is listed at `/mcp?search=1`, where other tools have to be searched for. */
  pinned?: boolean;
  /** A caller needs any one of these. `'*'` is any principal. */
  roles?: readonly string[] | '*';
  /** A caller needs all of these. */
  scopes?: readonly string[];
  /** It changes nothing, so a call is safe to repeat. */
  readOnly?: boolean;
  /** It may delete or overwrite. */
  destructive?: boolean;
  /** A repeat with the same arguments has no further effect, so a call is safe to repeat. */
  idempotent?: boolean;
  /** Whether it reaches outside the app, as a web search does. Clients assume so unless told. */
  openWorld?: boolean;
  /** A DTO class, Standard Schema or JSON Schema for the first parameter that has no name. */
  input?: SchemaSource;
  /**
   * On a handler, the query arguments of an untyped `@Query()` or of a custom decorator such as
   * `@Paginate()`. They reach the request as text. Use `{ properties: {} }` to allow none.
   */
  query?: SchemaSource;
  /** The result's schema, or `[schema]` for a list. Fields outside it are dropped. */
  output?: SchemaSource | readonly [SchemaSource];
  /** When false, it is kept off the endpoint. */
  expose?: boolean;
  /** Replaces `limits.timeout`. */
  timeout?: Duration;
  /**
   * Says what a call is about, so that its audit rows and runs can be found and erased by that. It is
   * asked before the call, and again with the result. Entries that are not set are left out.
   *
   * For a refused call it gets the arguments as they were sent, without validation. If it throws,
   * that is logged and the call goes on. Subjects from the result that exceed the limit of 100 are
   * dropped and logged.
   *
   * @example
   * subjects: ({ id }) => [`order:${id}`]
   */
  subjects?(
    this: void,
    args: Record<string, unknown>,
    result?: unknown,
  ): readonly (string | false | null | undefined)[];
  /** Makes every call a run that waits for another person's decision. */
  approval?: ApprovalOptions;
  /** Asks the caller's own user before each call, and refuses a client that cannot be asked. */
  confirm?: boolean;
  /** Adds an optional `idempotencyKey` argument. A repeat with the same key gives the first result. */
  deduplicate?: boolean;
  /** Calls per principal, beside the module's limit. */
  rateLimit?: RateLimit;
  /** Global guards, interceptors and middleware that this tool does without, beside those that the module skips. */
  skip?: Skip;
  /**
   * Interceptors to run around this tool, beside the module's. A global one keeps its instance and
   * its place. A tool that is registered after startup is refused if a global one is neither named
   * nor skipped. A subclass of `ClassSerializerInterceptor` has to be named too.
   */
  interceptors?: (NestInterceptor | Type<NestInterceptor>)[];
  /** Run after the module's. */
  guardrails?: GuardrailsOptions;
  /** Replaces the module's `results`, key by key. With `false`, its results are never stored. */
  results?: ResultsOptions | false;
  /** Gives a result in place of the method's error or timeout, which is still audited as such. */
  onError?(this: void, error: unknown, context: ToolContext): unknown;
  /** The name of the TypeORM connection that `ctx.db()` reads from. */
  connection?: string;
}

/** The options of `@Tools`. Those that it shares with `@Tool` apply to each of the controller's tools. */
export interface ToolsOptions extends Omit<
  ToolOptions,
  'description' | 'name' | 'title' | 'input'
> {
  /** The handlers that become tools. Default: all. */
  only?: readonly string[];
  /** The handlers that do not. */
  except?: readonly string[];
  /** What each tool's name begins with, in place of the class's name. */
  name?: string;
}

/** What an approver is shown of a call. It is text, and must be the same each time that nothing has changed. */
export interface ApprovalPreview {
  /** One line that says what is to happen, of up to 500 characters. */
  title: string;
  /**
   * Up to 50 values of 2,000 characters, under labels of 100. One that is `null` or `undefined` is
   * left out.
   */
  facts?: Record<string, string | number | bigint | boolean | Date | null | undefined>;
}

/** The `approval.preview` of a registered tool. A method's type, so that it may narrow `args`. */
export type PreviewFunction = {
  preview(
    args: Record<string, unknown>,
    context: ToolContext,
  ): ApprovalPreview | Promise<ApprovalPreview>;
}['preview'];

/** A tool's `approval` option. */
export interface ApprovalOptions {
  /** An approver needs any one of these. */
  roles: readonly string[];
  /** Only `true` lets a call through without a decision. `args` is what the method will get. */
  unless?(
    this: void,
    args: Record<string, unknown>,
    principal: Principal,
  ): boolean | Promise<boolean>;
  /**
   * The name of a method of the same class, with the same parameters, that gives an `ApprovalPreview`.
   * For a registered tool, a function with its handler's. A 4xx from it refuses the call. It is asked
   * again before the approved call executes, and any change fails the run with `approval_stale`.
   *
   * It has the tool's `timeout`, and is not called if `unless` returns `true`. A workflow's preview
   * gets a `ToolContext` in place of `wf`. `CacheInterceptor` is skipped, and any other interceptor
   * that answers without calling `handle()` fails the run.
   */
  preview?: string | PreviewFunction;
  /** After this long without a decision the run fails. */
  timeout?: Duration;
}

/** How many runs of a workflow may go on at once, across all replicas. */
export interface ConcurrencyOptions<Args = Record<string, unknown>> {
  /**
   * From 1 to 10,000. The other runs wait, and begin in the order in which they were started. If a
   * deploy raises it, queued runs get the new places when a worker starts. If a deploy lowers it,
   * no run begins until fewer runs than that hold a place.
   */
  limit: number;
  /**
   * Gives each key in each tenant a limit of its own. Without it, the limit is for the workflow. If
   * it throws or returns anything else, the call is refused and the cause is logged.
   */
  key?(this: void, args: Args): string | number;
  /**
   * Whether a run keeps its place while it waits. Default true. With `false`, it needs a place
   * again to go on or to undo its steps.
   */
  holdWhileWaiting?: boolean;
}

/** The options of `@Workflow`. */
export interface WorkflowOptions<Args = Record<string, unknown>> extends Omit<
  ToolOptions,
  'timeout' | 'deduplicate' | 'onError' | 'connection'
> {
  /** When the model should choose it. Added to the description, like the next two. */
  whenToUse?: string;
  whenNotToUse?: string;
  /** What it does, a few words for each step. */
  steps?: readonly string[];
  /**
   * Gives a run's key from its validated arguments. At most one run with a key is open in a tenant,
   * and `WorkflowsService.send` can find it by that. If it throws, the call is refused.
   */
  key?(this: void, args: Args): string | number;
  /** How many of its runs may go on at once. By default, any number. */
  concurrency?: ConcurrencyOptions<Args>;
  /** Refuses a client that does not take runs as MCP Tasks. */
  task?: 'required';
  /** Starts a run at set times, once however many replicas there are. */
  schedule?: ScheduleOptions;
  /** A replica takes up runs that started at or below its own version. Default 1. */
  version?: number;
  /**
   * A run that has not ended after this long, waits included, fails with `run_timeout` and is
   * undone. The undoing has no time limit. The deadline is on the database's clock, and a worker
   * enforces it, so in a backlog the run ends when its turn comes.
   */
  timeout?: Duration;
}

/** A tool that is registered in code, with `ToolRegistry.register`. */
export interface ToolDefinition<Args = Record<string, unknown>> extends Omit<ToolOptions, 'query'> {
  name: string;
  /** A DTO class or a Standard Schema also gives `handler` the type of its arguments. */
  input?: TypedSchema<Args> | SchemaSource;
  handler(this: void, args: Args, context: ToolContext): unknown;
}
