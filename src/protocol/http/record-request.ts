import { newId } from '../../../lib/values/id.js';
import type { Principal } from '../../../lib/values/principal.js';
import type { AuditLog, AuditOutcome } from '../../audit/index.js';
import { provenance } from '../../auth/caller.js';
import { logError } from '../../calls/failure.js';
import type { HttpRequest } from '../../options/auth-options.js';

interface Ending {
  outcome: AuditOutcome;
  error: string;
  principal?: Principal;
  tool?: string;
}

/** Records a request that ends before any tool is reached, and gives the row's id. */
export async function recordRequest(
  audit: AuditLog,
  request: HttpRequest,
  { principal, ...ending }: Ending,
): Promise<string> {
  const id = newId();
  const who = { principalId: principal?.id, tenant: principal?.tenant, ...provenance(request) };
  await audit
    .record({ id, at: new Date(), ...ending, ...who })
    .catch((cause: unknown) => logError(`Request ${id} could not be recorded`, cause));
  return id;
}
