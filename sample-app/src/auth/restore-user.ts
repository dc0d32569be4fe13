import type { JwtService } from '@nestjs/jwt';
import type { Principal } from 'nest-durable-mcp';

/**
 * A run outlives its caller's token, so its tool calls get a fresh one, which is never stored.
 * The shop has no table of staff. An app that has one reads the roles from it here, and gives
 * `null` for someone who has left.
 */
export function restoreUser(jwt: JwtService, { id, roles }: Principal) {
  const user = { sub: id, roles, aud: 'agent' };
  return { user, headers: { authorization: `Bearer ${jwt.sign(user, { expiresIn: '5m' })}` } };
}
