import type { EntityManager } from 'typeorm';
import type {
  EventOptions,
  RenameOptions,
  StepContext,
  StepOptions,
} from '../../lib/engine/index.js';
import type { SchemaSource } from '../../lib/schema/index.js';
import type { Serialized } from '../../lib/values/checkpoint.js';
import type { Duration } from '../../lib/values/duration.js';
import type { Principal } from '../../lib/values/principal.js';
import type { TypedSchema } from '../catalog/tool-context.js';
import type { ApprovalRequest, Approved } from './approvals/approval.js';

/** What a step gives: plain data, or `undefined` when it is optional and has failed. */
export type StepResult<T, Optional> = Promise<
  Serialized<Awaited<T>> | (true extends Optional ? undefined : never)
>;

type Options<T, Optional, Without extends keyof StepOptions = never> = Omit<
  StepOptions<T>,
  Without | 'optional'
> & { optional?: Optional };

/** The options of `wf.input`. */
export interface InputOptions<T> extends RenameOptions {
  /** What to ask. */
  message: string;
  /**
   * What the answer must fit. Without one, any JSON will do. An answer that breaks only a DTO's custom
   * rule reopens the wait, with the reason as the step's `error`.
   */
  schema?: TypedSchema<T> | SchemaSource;
  /** After this long the wait throws `WaitTimeoutError`. */
  timeout?: Duration;
}

/**
 * What `@McpContext()` gives a workflow, to make its work durable.
 *
 * A run is resumed by calling its method again from the top, with each finished step giving its
 * recorded result. So whatever has an effect or can vary (a query, a request, the time, a random
 * number) belongs inside a step, and the method awaits nothing but these methods.
 *
 * The `name` that each takes finds its checkpoint, so using one twice in a run fails the run.
 * To rename a step while runs are open, give it the option `formerly`.
 *
 * A wait that is still open when the run ends is withdrawn.
 */
export interface WorkflowContext {
  readonly runId: string;
  /** Who started the run, with the roles that `auth.restore` last gave. */
  readonly principal: Principal;
  /** The version that the workflow had when this run started. */
  readonly version: number;
  /** The time of the occurrence, if the workflow's schedule started this run. */
  readonly scheduledAt?: Date;

  /**
   * Runs `fn` at least once, and records its outcome once, before the workflow goes on.
   *
   * The result comes back as plain data, and a failure as a plain `Error` with the original's
   * `name`, `message`, `code`, `status`, `statusCode` and `cause`. Both are the same on the first
   * pass as on replay.
   *
   * The caller sees an entity in the result as its class serializes it. If the class has since been
   * renamed, has a `toJSON`, or has a `@Transform` that reads an excluded field, the caller sees the
   * entity as it was when the step ended. A masked field that was reassigned is then `[redacted]`.
   *
   * @example
   * const label = await wf.step('label', ({ idempotencyKey }) => carrier.buy(dto, idempotencyKey), {
   *   retry: { attempts: 5 },
   *   undo: (bought) => carrier.void(bought.id),
   * });
   */
  step<T, Optional extends boolean = false>(
    name: string,
    fn: (step: StepContext) => T,
    options?: Options<T, Optional>,
  ): StepResult<T, Optional>;

  /**
   * Commits what `fn` writes through `manager` together with the checkpoint: exactly once.
   *
   * After a deadlock, a serialization failure or a lost connection, `fn` is repeated up to 100 times
   * without using an attempt. After the server's idle timeout it is repeated three times. A `timeout`
   * or a cancel rolls it back at once. After a rollback, `manager` refuses further statements.
   *
   * Nested `manager.transaction` calls work, as do `SET LOCAL search_path` and `SET LOCAL ROLE`.
   * Sending `BEGIN`, `COMMIT` or `ROLLBACK`, or leaving a nested transaction open, fails the step
   * with `invalid_step`.
   */
  transaction<T, Optional extends boolean = false>(
    name: string,
    fn: (manager: EntityManager, step: StepContext) => T,
    options?: Options<T, Optional, 'atMostOnce'>,
  ): StepResult<T, Optional>;

  /**
   * Calls a tool as the run's principal, with every check that a client's call has, and gives its
   * result as JSON data. A tool that is neither `readOnly` nor `idempotent` is called at most once.
   * If the tool is a workflow or has an `approval`, the call is a run of its own, to which this
   * step's `retry` and `timeout` do not apply.
   */
  call<T = unknown>(
    name: string,
    tool: string,
    args: object,
    options: Options<T, true, 'atMostOnce'> & { optional: true },
  ): Promise<T | undefined>;
  call<T = unknown>(
    name: string,
    tool: string,
    args?: object,
    options?: Options<T, false, 'atMostOnce'>,
  ): Promise<T>;

  /**
   * Runs another workflow as the run's principal, and returns its output. The prefix may be left out.
   * The child is cancelled with this run, or at `timeout`, which throws `WaitTimeoutError`. If the
   * child fails, the step fails with the child's error code.
   */
  child<T = unknown>(
    name: string,
    workflow: string,
    input: object,
    options: Options<T, true, 'atMostOnce' | 'retry'> & { optional: true },
  ): Promise<T | undefined>;
  child<T = unknown>(
    name: string,
    workflow: string,
    input?: object,
    options?: Options<T, false, 'atMostOnce' | 'retry'>,
  ): Promise<T>;

  /** A durable timer. With a negative duration it is over at once. */
  sleep(name: string, duration: Duration, options?: RenameOptions): Promise<void>;

  /**
   * Waits for an event from `WorkflowsService.send`. One that was sent earlier is kept for it. One
   * that is sent after the timeout is kept for a later wait.
   *
   * If this promise itself loses a `Promise.race` to another step, it leaves its event for a later
   * wait, and can be awaited or raced again. It still takes the event if it has a `.then`, is awaited
   * by an async helper, or lost to one. Of two such waits, the one reached later gets the event.
   */
  event<Payload = unknown, Name extends string = string>(
    name: string,
    options?: EventOptions<Name>,
  ): Promise<{ event: Name; payload: Payload }>;

  /** Waits for another person to agree. Throws `ApprovalRejectedError` if they do not. */
  approval(name: string, request: ApprovalRequest): Promise<Approved>;

  /** Asks the run's caller, who answers with the tool `run_respond`. */
  input<T = unknown>(name: string, options: InputOptions<T>): Promise<Serialized<T>>;
}
