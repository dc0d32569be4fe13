export { checkGraph, type CheckOptions } from './check-graph.js';
export { checkLimits } from './limits.js';
