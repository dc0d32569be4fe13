import {
  type Attributes,
  type Context,
  context,
  createTraceState,
  isSpanContextValid,
  propagation,
  type Span,
  SpanKind,
  SpanStatusCode,
  type TextMapGetter,
  trace,
} from '@opentelemetry/api';

const TRACEPARENT = /^[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})/;
/** W3C's limit for `baggage`, the longest of the fields. */
const MAX_FIELD_LENGTH = 8192;

/** Where every copy of OpenTelemetry's API keeps what an SDK has registered. */
const REGISTERED = Symbol.for('opentelemetry.js.api.1');

/** Fields such as `traceparent`, `tracestate` and `baggage`, among others: headers, or a `_meta`. */
export type Carrier = Record<string, unknown>;

const FIELDS = {
  keys: (carrier) => Object.keys(carrier),
  get(carrier, key): string | undefined {
    const value = carrier[key];
    return typeof value === 'string' && value.length <= MAX_FIELD_LENGTH ? value : undefined;
  },
} satisfies TextMapGetter<Carrier>;

/** Where a span belongs, and what is known of it at its start. */
export interface SpanStart {
  /** Default: the active context. */
  parent?: Context;
  kind?: SpanKind;
  attributes: Attributes;
}

/** Whether the app has set up any part of OpenTelemetry. */
export function hasTelemetry(): boolean {
  return REGISTERED in globalThis;
}

/** Runs `work` in a span. Without an OpenTelemetry SDK in the app, nothing is recorded. */
export function traced<T>(
  name: string,
  { parent = context.active(), kind, attributes }: SpanStart,
  work: (span: Span) => Promise<T>,
): Promise<T> {
  // A request that names its own parent is still tied to the span of its transport.
  const ambient = kind === SpanKind.SERVER ? trace.getSpanContext(context.active()) : undefined;
  const isApart = ambient && ambient.spanId !== trace.getSpanContext(parent)?.spanId;
  const options = { kind, attributes, links: isApart ? [{ context: ambient }] : undefined };
  return trace
    .getTracer('nest-durable-mcp')
    .startActiveSpan(name, options, parent, async (span) => {
      try {
        return await work(span);
      } catch (error) {
        // A client span's work knows the code that its server answered with.
        if (kind !== SpanKind.CLIENT)
          markFailed(span, (error as Error | undefined)?.name ?? 'Error');
        throw error;
      } finally {
        span.end();
      }
    });
}

/** Only the kind of failure is recorded, since a message may hold a caller's data. */
export function markFailed(span: Span, kind: string): void {
  span.setAttribute('error.type', kind).setStatus({ code: SpanStatusCode.ERROR });
}

/** Marks an MCP request that was answered with a JSON-RPC error, or else with `isError`. */
export function markAnsweredWithError(span: Span, code?: number): void {
  span.setAttributes(errorAttributes(code)).setStatus({ code: SpanStatusCode.ERROR });
}

/** What spans and metrics say of such a request. */
export function errorAttributes(code?: number): Attributes {
  return code === undefined
    ? { 'error.type': 'tool_error' }
    : { 'error.type': String(code), 'rpc.response.status_code': String(code) };
}

/** A span as a W3C `traceparent`, if it belongs to a trace. */
export function traceparentOf(span: Span): string | undefined {
  const ids = span.spanContext();
  return isSpanContextValid(ids)
    ? `00-${ids.traceId}-${ids.spanId}-${ids.traceFlags.toString(16).padStart(2, '0')}`
    : undefined;
}

/** The active context, as the app's propagators write it. */
export function activeCarrier(): Record<string, string> {
  const carrier = {};
  propagation.inject(context.active(), carrier);
  return carrier;
}

/** A context that continues a carrier. W3C's trace fields are read even with no propagator, for the audit log. */
export function continuing(carrier: Carrier, base = context.active()): Context {
  const extracted = propagation.extract(base, carrier, FIELDS);
  const [, traceId = '', spanId = '', flags = ''] =
    TRACEPARENT.exec(FIELDS.get(carrier, 'traceparent') ?? '') ?? [];
  if (!traceId || trace.getSpanContext(extracted)?.spanId === spanId) return extracted;
  const state = FIELDS.get(carrier, 'tracestate');
  const traceState = state ? createTraceState(state) : undefined;
  const parent = { traceId, spanId, traceFlags: parseInt(flags, 16), traceState, isRemote: true };
  return isSpanContextValid(parent) ? trace.setSpanContext(extracted, parent) : extracted;
}
