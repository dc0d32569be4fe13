import {
  ClassSerializerInterceptor,
  Inject,
  Injectable,
  type NestInterceptor,
  StreamableFile,
} from '@nestjs/common';
import { project } from '../../lib/schema/index.js';
import type { JsonValue } from '../../lib/values/json.js';
import { fit, serialize, type SerializeOptions } from '../../lib/values/serialize.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { isBuiltIn } from '../catalog/decorators/built-in.decorator.js';
import { serializeOptionsOf } from '../catalog/output-schema.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { Enhancers } from './host/enhancers.js';
import { type Intercepted, isStockSerializer } from './host/run-interceptors.js';
import { contentReply, dataReply, type Reply, type Shaped } from './reply.js';
import { isToolResult } from './tool-result.js';

const STREAM_NOTICE = 'The result is a file stream, which a tool can only return as a ToolResult.';

/** Turns what a method returned into what a caller may see. */
@Injectable()
export class Results {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly enhancers: Enhancers,
  ) {}

  reply(tool: CatalogTool, intercepted: Intercepted): { reply: Reply; value: unknown } {
    const { outputSchema } = tool.info;
    if (isToolResult(intercepted.result)) {
      const reply = contentReply(
        intercepted.result.content,
        this.settings.limits.resultBytes,
        outputSchema,
      );
      return { reply, value: { content: reply.content } };
    }
    const shaped = this.shape(tool, intercepted);
    return { reply: dataReply(shaped, outputSchema), value: shaped.value };
  }

  /** What a workflow's caller may see of a step's result. The `type` option is for its output alone. */
  report(tool: CatalogTool, value: unknown): unknown {
    return serialize(value, { ...this.optionsFor(tool, []), type: undefined }).value;
  }

  /** Serialises a result, and cuts it down to the tool's `output` and to the size limit. */
  shape(tool: CatalogTool, { result, interceptors }: Intercepted): Shaped {
    if (result instanceof StreamableFile) return { value: undefined, notices: [STREAM_NOTICE] };
    const { value, notices } = serialize(result, this.optionsFor(tool, interceptors));
    if (value === undefined) return { value, notices };
    const projected = tool.output ? (project(tool.output, value) as JsonValue) : value;
    const { value: fitted, notice } = fit(projected, this.settings.limits.resultBytes);
    return { value: fitted, notices: notice ? [...notices, notice] : notices };
  }

  private optionsFor(tool: CatalogTool, interceptors: NestInterceptor[]): SerializeOptions {
    if (isBuiltIn(tool.target.type)) return {};
    const isSerializer = (each: NestInterceptor) => each instanceof ClassSerializerInterceptor;
    // The app's own subclass has run, and has applied the options already.
    if (interceptors.some((each) => isSerializer(each) && !isStockSerializer(each))) return {};
    const defaults = [...this.enhancers.globalInterceptors(), ...interceptors]
      .filter(isSerializer)
      .map((each) => Reflect.get(each, 'defaultOptions') as SerializeOptions);
    return Object.assign({}, ...defaults, serializeOptionsOf(tool.target)) as SerializeOptions;
  }
}
