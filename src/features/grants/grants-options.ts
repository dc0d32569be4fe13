import { type Duration, parseDuration } from '../../../lib/values/duration.js';
import { askFor, type Guard, is, OptionalModule, type Settings } from '../../extension/index.js';

/** The token of the module's `GrantsSettings`. */
export const GRANTS_SETTINGS = Symbol.for('nest-durable-mcp:grants');

const TEN_YEARS = 3650 * 86_400_000;

/** The options of `McpGrantsModule`. */
export interface McpGrantsOptions {
  /** The app's origin as clients reach it, such as `https://shop.example`. */
  publicUrl: string;
  /** How a person proves who they are, after the global guards. By default `approvals.guards`. */
  guards?: Guard[];
  /**
   * Where to send a person who is not signed in. It gets `?returnTo=`, which is a path, or a whole URL
   * if the login page is on another origin. Without it, the page asks for a bearer token, which it
   * keeps in that tab only.
   */
  loginUrl?: string;
  /**
   * The longest that a grant lasts.
   * @default '90d'
   */
  maxAge?: Duration;
}

/** The options, checked and with their defaults. */
export interface GrantsSettings {
  /** An origin, with no slash at its end. */
  publicUrl: string;
  guards: Guard[];
  loginUrl?: string;
  /** In milliseconds. */
  maxAge: number;
}

/** Handles the module's options, and words its boot errors. */
export const grantsModule = new OptionalModule<McpGrantsOptions, 'McpGrants'>('McpGrants');

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d{1,3}){3}|\[::1\])$/;

const publicUrl = is.must(
  "an origin with no path, such as 'https://shop.example'. Only localhost may use http",
  (value) => {
    if (typeof value !== 'string' || !URL.canParse(value)) return false;
    const { href, origin, protocol, hostname } = new URL(value);
    const isSafe = protocol === 'https:' || (protocol === 'http:' && LOOPBACK.test(hostname));
    return isSafe && href === `${origin}/`;
  },
);

const loginUrl = is.must("a path, such as '/login', or an http or https URL", (value) => {
  if (typeof value !== 'string' || /[\s\\]/.test(value)) return false;
  return /^\/(?!\/)/.test(value) || (/^https?:\/\//.test(value) && URL.canParse(value));
});

const optionsRule = is.shape(
  {
    publicUrl,
    guards: is.list(is.implementing('canActivate')),
    loginUrl,
    maxAge: is.duration(1000, TEN_YEARS),
  },
  ['publicUrl'],
);

const ASK_FOR_RESTORE = [
  "auth.restore must be a function. A grant's token is exchanged for what it gives, on each request.",
  "Add this to McpModule's auth: { ... }",
  '  restore: async ({ id, tenant }) => {',
  "    const user = await users.findActive(id, tenant); // The app's own lookup.",
  '    if (!user) return null;',
  '    // For a guard that reads a token:',
  "    const token = await jwt.signAsync({ sub: user.id, roles: user.roles }, { expiresIn: '5m' });",
  '    return { user, headers: { authorization: `Bearer ${token}` } };',
  '    // For Passport sessions, instead:',
  '    // return { user, request: { session: { passport: { user: user.id } } } };',
  '  },',
].join('\n');

/** Fails the boot if the options are wrong, or the core's lack what grants need. */
export function resolveGrantsSettings(options: McpGrantsOptions, core: Settings): GrantsSettings {
  grantsModule.refuse([...optionsRule(options, ''), ...missingFrom(core)]);
  return {
    publicUrl: new URL(options.publicUrl).origin,
    guards: options.guards ?? core.approvals?.guards ?? [],
    loginUrl: options.loginUrl,
    maxAge: parseDuration(options.maxAge ?? '90d', 'maxAge'),
  };
}

function missingFrom({ auth, undecided, problems }: Settings): string[] {
  // The core has dropped the options that it found fault with, and will say so itself.
  if (problems.length > 0) return [];
  return [
    ...(auth.restore ? [] : [ASK_FOR_RESTORE]),
    ...(undecided.includes('tenant') ? [askFor('tenant', ['grants'])] : []),
  ];
}
