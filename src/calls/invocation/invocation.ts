import { isPromise } from 'node:util/types';
import type { ArgumentMetadata, ExecutionContext, NestInterceptor, Type } from '@nestjs/common';
import { isDto, transformedFields } from '../../../lib/schema/index.js';
import { mapValues } from '../../../lib/schema/plain.js';
import type { Caller } from '../../auth/caller.js';
import type { CatalogTool } from '../../catalog/catalog-tool.js';
import { argumentKeys } from '../../catalog/parameters/input-schema.js';
import {
  type ArgumentParameter,
  type FieldsParameter,
  isArgument,
  type Parameter,
  propertiesOf,
  type RequestParameter,
} from '../../catalog/parameters/parameter.js';
import type { ToolEnhancers } from '../../host/enhancer.resolver.js';
import { type ClientError, explainError } from '../../host/explain-error.js';
import { type HostContainer, resolveAll } from '../../host/host-container.js';
import { runPipes } from '../../host/pipes.js';
import { RecordingResponse } from '../../host/recording-response.js';
import type { RequestScope } from '../../host/request-scope.js';
import {
  type ArgumentParts,
  type Arguments,
  asQueryText,
  asTransformText,
  asUrlText,
  type RequestView,
  viewOf,
} from '../../host/request-view.js';
import {
  httpContext,
  runGuards,
  settle,
  type Strictness,
  withStrictness,
} from '../../host/run-guards.js';
import type { DownloadReader } from '../results/download.reader.js';
import { fieldsOf, gather, ownFields, PART_OF } from './argument-parts.js';
import { type Incoming, validated } from './argument-values.js';
import { respond } from './respond.js';
import { withoutBytes } from './uploaded-files.js';

/** One use of a tool's method, as the app's own guards, pipes and decorators take part in it. */
export class Invocation {
  readonly request: RequestView;
  readonly context: ExecutionContext;
  readonly scope: RequestScope;
  private readonly arguments: ArgumentParameter[];
  /** What each argument's parameter will get, once validated or rebuilt. */
  readonly values = new Map<Parameter, unknown>();
  /** The same by name. */
  validated: Arguments = {};
  /** Whether the method has been called. */
  isInvoked = false;
  /** The files among its arguments, which are in no part of the request. */
  files: Arguments = {};

  constructor(
    readonly tool: CatalogTool,
    private readonly enhancers: ToolEnhancers,
    private readonly given: ArgumentParts,
    caller: Caller,
    private readonly container: HostContainer,
  ) {
    this.arguments = tool.parameters.filter(isArgument);
    this.request = viewOf(caller.request, tool.target.route, given);
    this.context = httpContext(this.request, new RecordingResponse(), tool.target);
    this.scope = container.scopeOf(this.request);
  }

  /** An error as the app's exception filters would show it to a REST client. */
  explain(error: unknown): Promise<ClientError | undefined> {
    return explainError(error, this.enhancers.filters, this.scope);
  }

  /** Runs the tool's guards, after the global ones if `global`. */
  guard(strictness: { global: boolean } & Strictness): Promise<void> {
    const { globalGuards, guards } = this.enhancers;
    const all = strictness.global ? [...globalGuards, ...guards] : guards;
    return runGuards(withStrictness(all, strictness), this.context, this.scope);
  }

  /** The arguments as they stand on the request, to which a guard or interceptor may have added. */
  private parts(): ArgumentParts {
    const { params, query, body, headers } = this.request;
    if (!this.tool.target.route) return { params: {}, query: {}, body };
    return {
      params: retyped(params, this.given.params),
      query: retyped(query, this.given.query, asQueryText),
      body,
      ...(this.given.headers && { headers: retyped(headers, this.given.headers) }),
    };
  }

  /** The same by name. */
  sent(): Arguments {
    const args = gather(this.tool, this.parts());
    return this.tool.uploads ? { ...args, ...this.files } : args;
  }

  /** Runs pipes and validation, and gives by name what the method will get. */
  validate(): Promise<Arguments> {
    // What suggests values has no parameters, but can read the arguments that have been typed so far.
    return this.tool.target.substitute ? Promise.resolve(this.sent()) : this.bind(true);
  }

  /**
   * Only transforms arguments that were validated earlier. A rule such as "the email is free" may
   * no longer hold, because of the very run that is being resumed.
   */
  rebuild(): Promise<Arguments> {
    return this.bind(false);
  }

  /**
   * Calls the method inside its interceptors, which may change the arguments as on a route.
   * `recheck` is then awaited before `work`. `takesPart` can leave some of them out.
   */
  async intercept(
    work: () => Promise<unknown>,
    recheck: () => Promise<unknown>,
    downloads: DownloadReader,
    takesPart: (interceptor: NestInterceptor) => boolean = () => true,
  ): Promise<{ returned: unknown; interceptors: NestInterceptor[] }> {
    const resolvers = this.tool.target.substitute ? [] : this.enhancers.interceptors;
    const interceptors =
      resolvers.length > 0 ? (await resolveAll(resolvers, this.scope)).filter(takesPart) : [];
    const snapshot = () => JSON.stringify(this.parts());
    const handling = { work, recheck, snapshot, downloads, server: this.container.server };
    const returned = await respond(this, interceptors, handling);
    return { returned, interceptors };
  }

  private async bind(strict: boolean): Promise<Arguments> {
    const parts = this.parts();
    const args = withoutBytes(this.tool, { ...this.files });

    for (const parameter of this.arguments) {
      const found = parameter.index < 0 ? [] : this.pipesOf(parameter);
      const pipes = isPromise(found) ? await found : found;
      const value = await validated(parameter, this.incoming(parameter, parts), pipes, strict);
      this.values.set(parameter, value);
      if (parameter.kind === 'fields')
        Object.assign(args, ownFields(this.tool, parameter, value as Arguments));
      else if (value !== undefined) args[parameter.name] = value;
    }
    return (this.validated = args);
  }

  /** Calls the method, inside `around`. `context` goes to its `@McpContext()` parameter. */
  async invoke(
    context: unknown,
    around = (call: () => Promise<unknown>) => call(),
  ): Promise<unknown> {
    const args = await this.positional(context);
    this.isInvoked = true;
    const { handler, key, substitute } = this.tool.target;
    const found = this.enhancers.instance(this.scope);
    const instance = (isPromise(found) ? await found : found) as object | undefined;
    // Read from the instance, where a test's spy or another library's wrapper may stand.
    const method =
      substitute ?? (instance && (Reflect.get(instance, key) as typeof handler)) ?? handler;
    return await around(() => settle(method.apply(instance, args)));
  }

  /** Calls the tool's `approval.preview` with what the method would get. */
  async preview(context: unknown): Promise<unknown> {
    const { options, origin } = this.tool;
    const given = options.approval?.preview;
    const args = await this.positional(context);
    const instance = await this.enhancers.instance(this.scope);
    const method: unknown =
      typeof given === 'string' ? Reflect.get(Object(instance), given) : given;
    if (typeof method !== 'function') throw new Error(`${origin} has no approval.preview.`);
    return settle(method.apply(instance, args));
  }

  private async positional(context: unknown): Promise<unknown[]> {
    const args: unknown[] = [];
    for (const parameter of this.tool.parameters) {
      if (parameter.kind === 'context') args[parameter.index] = context;
      else if (parameter.kind === 'request') args[parameter.index] = await this.read(parameter);
      else if (parameter.index >= 0) args[parameter.index] = this.values.get(parameter);
    }
    return args;
  }

  private incoming(parameter: ArgumentParameter, parts: ArgumentParts): Incoming {
    const part = parts[PART_OF[parameter.place]];
    // The fields of a form are text, like those of a URL.
    const isJson = parameter.place === 'body' && !this.tool.uploads;
    if (parameter.kind === 'fields') {
      const neighbours = this.arguments.filter(({ place }) => place === parameter.place);
      const typed = fieldsOf(parameter, neighbours, part as Arguments);
      return { typed, piped: isJson ? typed : urlFields(parameter, neighbours, typed) };
    }
    const typed = parameter.key === undefined ? part : (part as Arguments)[parameter.key];
    if (isJson) return { typed, piped: typed };
    // An argument that a DTO shares has the DTO's type, which may not be this parameter's.
    const piped = asUrlText(typed);
    return { typed: parameter.schema.type === 'string' ? piped : typed, piped };
  }

  private async read(parameter: RequestParameter): Promise<unknown> {
    const value = await parameter.read(this.context);
    if (!parameter.custom) return value;
    const { metatype, routeSchema: schema, custom } = parameter;
    const metadata = { type: 'custom', metatype, data: custom.data, schema } as ArgumentMetadata;
    return runPipes(await this.pipesOf(parameter), value, metadata);
  }

  private pipesOf(parameter: Parameter) {
    return resolveAll(this.enhancers.pipes.get(parameter) ?? [], this.scope);
  }
}

// Gives back its type to each value that still reads as the text that was made of it.
function retyped(current: Arguments, given: Arguments, asText = asUrlText): Arguments {
  const isUnchanged = (key: string) =>
    JSON.stringify(asText(given[key])) === JSON.stringify(current[key]);
  return mapValues(current, (value, key) => (isUnchanged(key) ? given[key] : value));
}

// A field keeps its type only where a rule of the DTO needs that and nothing would convert text.
function urlFields(
  { source, sourceIsShared, schema }: FieldsParameter,
  neighbours: ArgumentParameter[],
  typed: Arguments,
): Arguments {
  const transformed = isDto(source) ? transformedFields(source as Type) : undefined;
  return mapValues(typed, (value, key) => {
    if (transformed?.has(key)) return asTransformText(value);
    const declared = propertiesOf(schema)[key];
    const isText = declared
      ? declared.type === 'string'
      : neighbours.some((each) => argumentKeys(each).includes(key));
    return sourceIsShared || isText ? asUrlText(value) : value;
  });
}
