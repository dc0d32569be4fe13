import type { Principal } from '../../lib/values/principal.js';
import type { ToolInfo } from '../options/tool-info.js';

/** What a principal lacks to use a tool, in words, or nothing if it lacks nothing. */
export function missingAccess(
  principal: Principal,
  { roles = '*', scopes }: Pick<ToolInfo, 'roles' | 'scopes'>,
): string | undefined {
  if (roles !== '*' && !roles.some((role) => principal.roles.includes(role))) {
    return `the role ${roles.join(' or ')}`;
  }
  if (!scopes) return undefined;
  const missing = scopes.filter((scope) => !principal.scopes.includes(scope));
  return missing.length > 0 ? `the scope ${missing.join(' and ')}` : undefined;
}
