import type { Observable } from 'rxjs';
import type { SchemaSource, StandardSchema } from '../../../../lib/schema/index.js';
import type { ModelOptions } from '../model/model-options.js';

/** The options of `ChainsService.create`. It needs one of `template` and `file`. */
export interface ChainOptions<Schema = SchemaSource | undefined> extends ModelOptions {
  /** The prompt, in which each `{{ name }}` stands for a variable. */
  template?: string;
  /** A UTF-8 file that holds the template. A relative path starts at the working directory. */
  file?: string | URL;
  /** The system prompt, which is a template too. */
  instructions?: string;
  /** Makes the reply JSON that fits a DTO class, a Standard Schema or a JSON Schema. */
  output?: Schema;
}

/** What a chain with this `output` gives. */
export type ChainOutput<Schema> = Schema extends undefined
  ? string
  : Schema extends StandardSchema<infer Output>
    ? Output
    : Schema extends new (...args: never[]) => infer Instance
      ? Instance
      : unknown;

/** What `Chain.stream` gives. Each is a `MessageEvent` for Nest's `@Sse`. */
export type ChainEvent<Output = string> =
  { type: 'token'; data: { text: string } } | { type: 'end'; data: { output: Output } };

/** A template, a model and a parser. It throws `ModelError` and `OutputParseError`. */
export interface Chain<Output = string> {
  /**
   * Returns the parsed reply, without the fields outside `output`. A reply that does not fit is not
   * asked for again. A missing variable throws a `TypeError`, and an abort the signal's reason.
   */
  invoke(variables?: object, options?: { signal?: AbortSignal }): Promise<Output>;
  /**
   * The same as events, or only `end` for a chain with `output`. Each subscription calls the model,
   * and unsubscribing aborts the call.
   */
  stream(variables?: object): Observable<ChainEvent<Output>>;
  /**
   * Invokes it for each item, by default 4 at a time, and gives every outcome in order. One failure
   * does not stop the others. After an abort, the unfinished items are `rejected`.
   */
  batch(
    list: readonly object[],
    options?: { concurrency?: number; signal?: AbortSignal },
  ): Promise<PromiseSettledResult<Output>[]>;
}
