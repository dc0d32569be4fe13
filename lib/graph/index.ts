export { checkGraph, checkLimits } from './check/index.js';
export { type Diagnostic, pointerTo } from './diagnostic.js';
export { type Expressions, loadExpressions } from './expressions/index.js';
export { formatReference, graphSchema } from './format/index.js';
export * from './graph.js';
export type { GraphHost } from './run/graph-host.js';
export { interpret } from './run/interpret.js';
export { callKindsOf, type Program, programOf } from './run/program.js';
export type { Capability, Toolbox } from './toolbox.js';
