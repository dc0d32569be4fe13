import type { Principal } from '../../lib/values/principal.js';

const MAX_NAME = 100;
/** Line breaks, and what changes the direction of the text around it. */
const UNSHOWABLE = /[\p{Cc}\p{Bidi_Control}\s]+/gu;

/** A principal's `name`, as one short line, if the value is text. */
export function named(value: unknown): Pick<Principal, 'name'> {
  if (typeof value !== 'string') return {};
  const line = value.slice(0, 4 * MAX_NAME).replace(UNSHOWABLE, ' ');
  const name = Array.from(line.trim()).slice(0, MAX_NAME).join('');
  return name ? { name } : {};
}

/** The same from the first of the usual fields that a user, or a token's claims, has. */
export function namedAs(user: Record<string, unknown>): Pick<Principal, 'name'> {
  const parts = [user.firstName ?? user.given_name, user.lastName ?? user.family_name];
  const candidates = [
    user.name,
    user.displayName,
    user.fullName,
    parts.filter((part) => typeof part === 'string').join(' '),
    user.preferred_username,
    user.username,
    user.email,
  ];
  return named(candidates.find((each) => each && named(each).name));
}
