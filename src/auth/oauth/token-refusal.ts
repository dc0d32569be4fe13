import type { Principal } from '../../../lib/values/principal.js';

/** Why a token that names our issuer is not let in. With 503, nobody can tell yet if it is good. */
export class TokenRefusal extends Error {
  constructor(
    readonly status: 401 | 403 | 503,
    message: string,
    readonly principal?: Principal,
  ) {
    super(message);
  }
}
