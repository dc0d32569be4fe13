import type { RunSnapshot } from '../../../lib/engine/index.js';
import type { CallRequest } from '../../calls/call.js';

/**
 * The calls to run tools that stand for a task's method, each with the run as its tool read it. A
 * task needs more of that than a reply shows, and a second read could find the run changed.
 */
export const taskCalls = new WeakMap<CallRequest, { run?: RunSnapshot }>();
