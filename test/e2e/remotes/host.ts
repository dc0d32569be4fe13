import { bootScripts } from '../workflows/scripts.js';

/** An app with `wf_script`. Its token guard runs for the endpoint alone, as a run has no token. */
export const bootHost = (options) =>
  bootScripts({ mcp: { auth: { globalGuards: false, tenant: false } }, ...options });
