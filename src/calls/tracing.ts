import {
  type Attributes,
  type Context,
  context,
  isSpanContextValid,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';

const TRACEPARENT = /^[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})/;

/** Where a span belongs, and what is known of it at its start. */
export interface SpanStart {
  /** A W3C `traceparent` to continue. Without one, the span is a child of the active one. */
  parent?: unknown;
  isServer?: boolean;
  attributes: Attributes;
}

/** Runs `work` in a span. Without an OpenTelemetry SDK in the app, nothing is recorded. */
export function traced<T>(
  name: string,
  { parent, isServer, attributes }: SpanStart,
  work: (span: Span) => Promise<T>,
): Promise<T> {
  const options = { kind: isServer ? SpanKind.SERVER : SpanKind.INTERNAL, attributes };
  return trace
    .getTracer('nest-durable-mcp')
    .startActiveSpan(name, options, continuing(parent), async (span) => {
      try {
        return await work(span);
      } catch (error) {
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

/** Whether the app's own instrumentation has begun a span. */
export function isTracing(): boolean {
  return trace.getActiveSpan() !== undefined;
}

/** A span as a W3C `traceparent`, if it belongs to a trace. */
export function traceparentOf(span: Span): string | undefined {
  const ids = span.spanContext();
  return isSpanContextValid(ids)
    ? `00-${ids.traceId}-${ids.spanId}-${ids.traceFlags.toString(16).padStart(2, '0')}`
    : undefined;
}

function continuing(parent: unknown): Context {
  const [, traceId, spanId, flags] = (typeof parent === 'string' && TRACEPARENT.exec(parent)) || [];
  if (!traceId || !spanId) return context.active();
  return trace.setSpanContext(context.active(), {
    traceId,
    spanId,
    traceFlags: parseInt(flags!, 16),
    isRemote: true,
  });
}
