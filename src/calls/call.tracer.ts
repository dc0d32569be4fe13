import { Inject, Injectable } from '@nestjs/common';
import type { Attributes, Span } from '@opentelemetry/api';
import { recordOr, sameJson } from '../../lib/schema/plain.js';
import { redact } from '../../lib/values/redact.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { type CallEnd, isError } from './call-end.js';
import { measureCall } from './call-metrics.js';
import type { CallRequest } from './call.js';
import { requestSpan, transportContext } from './request-span.js';
import { GuardrailRunner } from './stages/guardrail.runner.js';
import { continuing, hasTelemetry, markAnsweredWithError, traced } from './tracing.js';

const MAX_URI_LENGTH = 1024;

/** Gives each call a span and measures it, by OpenTelemetry's conventions for MCP. */
@Injectable()
export class CallTracer {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly guardrails: GuardrailRunner,
  ) {}

  /** A name that stands for nothing is left out, since a caller can make up any number of them. */
  trace(
    request: CallRequest,
    tool: CatalogTool | undefined,
    work: (span?: Span) => Promise<CallEnd>,
  ): Promise<CallEnd> {
    if (!hasTelemetry() && !namesTrace(request)) return work();
    const { method = 'tools/call', caller, message, traceparent } = request;
    const start = message
      ? requestSpan(method, caller, message)
      : {
          parent: continuing({ traceparent }, transportContext(caller)),
          attributes: { 'mcp.method.name': method },
        };
    Object.assign(start.attributes, this.subjectOf(request, tool));
    const hasTarget = tool && (method === 'tools/call' || method === 'prompts/get');
    return traced(hasTarget ? `${method} ${tool.info.name}` : method, start, async (span) => {
      const startedAt = performance.now();
      const end = await work(span);
      measureCall(startedAt, start.attributes, request, end);
      span.setAttribute('mcp.call.outcome', end.outcome);
      if (isError(end) && span.isRecording())
        markAnsweredWithError(span, message?.errorCodeOf(end));
      return end;
    });
  }

  private subjectOf(request: CallRequest, tool?: CatalogTool): Attributes {
    const { method = 'tools/call' } = request;
    if (method === 'tools/call')
      return { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': tool?.info.name };
    if (method === 'prompts/get') return { 'gen_ai.prompt.name': tool?.info.name };
    return method === 'resources/read' ? { 'mcp.resource.uri': this.uriOf(request, tool) } : {};
  }

  /** Without its query. Where the audit log might hide a part of it, its template stands for it. */
  private uriOf({ message, arguments: args }: CallRequest, tool?: CatalogTool): string | undefined {
    const uri = message?.params.uri;
    if (typeof uri !== 'string') return undefined;
    const hasSecrets =
      tool &&
      (this.guardrails.hasAny('input', tool) ||
        !sameJson(args, redact(args, { keys: this.settings.redact, paths: tool.sensitive })));
    return hasSecrets ? tool.options.uri : uri.slice(0, MAX_URI_LENGTH).replace(/[?#][^]*/, '');
  }
}

/** The audit log keeps the trace that a caller names, even in an app that records no spans. */
function namesTrace({ traceparent, caller, message }: CallRequest): boolean {
  const { _meta: meta } = message?.params ?? {};
  return Boolean(traceparent || caller.request.headers.traceparent || recordOr(meta).traceparent);
}
