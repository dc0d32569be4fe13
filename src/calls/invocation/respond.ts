import type { ExecutionContext, NestInterceptor } from '@nestjs/common';
import { serialize } from '../../../lib/values/serialize.js';
import type { CatalogTool } from '../../catalog/catalog-tool.js';
import { ErrorResponse } from '../../host/explain-error.js';
import { MultipartForm } from '../../host/multipart-form.js';
import { RecordingResponse } from '../../host/recording-response.js';
import type { Arguments, RequestView } from '../../host/request-view.js';
import { httpContext } from '../../host/run-guards.js';
import { runInterceptors } from '../../host/run-interceptors.js';
import { activeOf, serializeOptions } from '../../host/serializers.js';
import { declaredResponse } from '../../host/target.js';
import { type DownloadReader, streamOf } from '../results/download.reader.js';
import { isStartedRun } from '../results/started-run.js';
import { isToolResult } from '../results/tool-result.js';
import { formFilesOf } from './uploaded-files.js';

/** What is used of an invocation. */
interface Exchange {
  tool: CatalogTool;
  request: RequestView;
  context: ExecutionContext;
  files: Arguments;
  isInvoked: boolean;
}

interface Handling {
  work: () => Promise<unknown>;
  /** Awaited before `work` if `snapshot` has changed. */
  recheck: () => Promise<unknown>;
  /** The arguments as they stand. */
  snapshot: () => string;
  downloads: DownloadReader;
  /** The app's Express or Fastify instance. */
  server: unknown;
}

/** Runs a method inside its interceptors, and gives what its route would send. An error status is thrown. */
export async function respond(
  exchange: Exchange,
  chain: NestInterceptor[],
  { work, recheck, snapshot, downloads, server }: Handling,
): Promise<unknown> {
  const { tool, request } = exchange;
  const response = exchange.context.getArgByIndex<RecordingResponse>(1);
  const { status, headers } = declaredResponse(tool.target);
  response.status(status);
  for (const { name, value } of headers)
    response.setHeader(name, typeof value === 'function' ? value() : value);

  const active = activeOf(chain, (value) => tool.info.kind === 'prompt' || isRaw(value));
  const checked = active.length > 0 ? snapshot() : undefined;
  const form =
    tool.uploads && (await MultipartForm.of(request, formFilesOf(tool, exchange.files), server));
  const context = form ? httpContext(form.request, response, tool.target) : exchange.context;
  const handle = async () => {
    form?.accept();
    try {
      if (checked && checked !== snapshot()) await recheck();
      return await work();
    } catch (error) {
      if (!exchange.isInvoked) form?.reject();
      throw error;
    }
  };

  try {
    const returned = await runInterceptors(
      active,
      context,
      form || checked ? handle : work,
      (each) => downloads.watch(each),
    );
    const body = response.headersSent || returned === response ? response.body : returned;
    const isFile = streamOf(body) !== undefined;
    if (response.statusCode < 400) return isFile ? await downloads.read(body, response) : body;
    const options = serializeOptions(tool.target, chain, []);
    const shown = isFile ? undefined : serialize(body, options).value;
    throw new ErrorResponse(response.statusCode, shown);
  } finally {
    downloads.close();
    // An upload interceptor waits for this to remove the files of a call that was refused.
    if (form) response.emit('close');
  }
}

/** Whether a value would lose its meaning as plain data. */
function isRaw(value: unknown): boolean {
  if (isToolResult(value) || isStartedRun(value) || ArrayBuffer.isView(value)) return true;
  return value instanceof RecordingResponse || streamOf(value) !== undefined;
}
