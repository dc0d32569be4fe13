import { createSecretKey, randomBytes, type KeyObject } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const SECRET_FILE = '.jwt-secret';

/**
 * `JWT_SECRET`, or else a random secret that is kept in a file so that tokens outlast a restart.
 * It is a `KeyObject` because a string would be parsed into one for every token verified.
 */
export function signingKey(): KeyObject {
  const secret = process.env.JWT_SECRET ?? localSecret();
  if (secret.length < 32) throw new Error('JWT_SECRET must have at least 32 characters.');
  return createSecretKey(secret, 'utf8');
}

function localSecret(): string {
  if (!existsSync(SECRET_FILE)) {
    writeFileSync(SECRET_FILE, randomBytes(32).toString('hex'), { mode: 0o600 });
  }
  return readFileSync(SECRET_FILE, 'utf8');
}
