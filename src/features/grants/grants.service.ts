import { Injectable, NotFoundException } from '@nestjs/common';
import { GrantIssuer } from './grant.issuer.js';
import type { CreatedGrant, Grant, GrantOwner, NewGrant } from './grant.js';
import { GrantRevoker } from './grant.revoker.js';
import { GrantStore } from './grant.store.js';
import { newToken } from './tokens.js';

/**
 * Makes, lists and revokes grants for the app's own code, which decides who may.
 *
 * @example
 * ```ts
 * const { grant, token } = await grants.create({ principal: user, name: 'Laptop', access: 'read' });
 * ```
 */
@Injectable()
export class GrantsService {
  /** @internal */
  constructor(
    private readonly store: GrantStore,
    private readonly issuer: GrantIssuer,
    private readonly revoker: GrantRevoker,
  ) {}

  /**
   * Makes a grant with a personal token. Only the token's hash is kept. Throws a 400 for bad input,
   * a 409 if the person has 50 active grants, and a 403 if the principal is not a person or the
   * current call is made under a grant.
   */
  async create(input: NewGrant): Promise<CreatedGrant> {
    const token = newToken('personal');
    return { grant: await this.issuer.issue(input, { token }), token };
  }

  /** A person's grants, newest first, with up to 50 that have ended in the last 30 days. */
  async list({ principalId, tenant }: GrantOwner): Promise<Grant[]> {
    return this.store.list(this.issuer.personOf({ id: principalId, tenant: tenant ?? undefined }));
  }

  /** Cuts an agent off, and ends its runs and approvals. Throws a 404 for an unknown id. */
  async revoke(id: string): Promise<void> {
    const grant = await this.store.find(id);
    if (!grant) throw new NotFoundException('There is no such grant.');
    await this.revoker.revoke(grant);
  }
}
