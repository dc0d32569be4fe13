// Stands in for a package that an example imports, and that this repository does not install.
declare module '@opentelemetry/exporter-trace-otlp-http' {
  export const OTLPTraceExporter: new () => import('@opentelemetry/sdk-trace-node').SpanExporter;
}
