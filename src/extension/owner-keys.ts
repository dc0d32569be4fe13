import { digest } from '../../lib/values/digest.js';

type Tenant = string | null | undefined;

/** What stands in a feature's table for a tenant, or for having none. */
export function tenantKey(tenant: Tenant): string {
  return digest([tenant ?? null]);
}

/** What stands there for a principal within its tenant. */
export function ownerKey({ id, tenant }: { id: string; tenant?: Tenant }): string {
  return digest([id, tenant ?? null]);
}
