export { graphSchema } from './graph-schema.js';
export { formatReference } from './reference.js';
