import type { HttpRequest } from '../../options/auth-options.js';
import type { Settings } from '../../options/settings.js';

const LOOPBACK = /^https?:\/\/(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/;

/** Why a request's `Origin` or `Host` is refused. Both checks keep web pages from the endpoint. */
export function foreignSource(
  { headers }: HttpRequest,
  { allowedOrigins, allowedHosts }: Pick<Settings, 'allowedOrigins' | 'allowedHosts'>,
): string | undefined {
  const { origin, host = headers[':authority'] ?? '' } = headers;
  if (origin !== undefined && !isAllowedOrigin(origin.toLowerCase(), allowedOrigins)) {
    return 'This Origin is not allowed. The server accepts only those in its allowedOrigins.';
  }
  if (allowedHosts && !isAllowedHost(String(host).toLowerCase(), allowedHosts)) {
    return 'This Host is not allowed. The server accepts only those in its allowedHosts.';
  }
  return undefined;
}

/** Whether a browser sent a request for a page of another site, which the app has not named. */
export function isCrossSite({ headers }: HttpRequest, allowedOrigins: string[] = []): boolean {
  const { origin, host, 'sec-fetch-site': site } = headers;
  const named = allowedOrigins.filter((each) => each !== '*');
  if (origin !== undefined && isAllowedOrigin(origin.toLowerCase(), named)) return false;
  if (site !== undefined) return site !== 'same-origin' && site !== 'none';
  return (
    origin !== undefined && origin.replace(/^https?:\/\//, '').toLowerCase() !== host?.toLowerCase()
  );
}

function isAllowedOrigin(origin: string, allowed?: string[]): boolean {
  if (!allowed) return LOOPBACK.test(origin);
  return allowed.some((each) => each === '*' || each.toLowerCase().replace(/\/$/, '') === origin);
}

function isAllowedHost(host: string, allowed: string[]): boolean {
  const forms = [host, host.replace(/:\d+$/, '')];
  return allowed.some((each) => forms.includes(each.toLowerCase()));
}
