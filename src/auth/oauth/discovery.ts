import { isRecord } from '../../options/rules.js';

const TIMEOUT = 5000;
const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/;

/** Parses a URL that keys depend on. Throws for one whose answers could be changed on the way. */
export function secureUrl(text: string): URL {
  const url = new URL(text);
  if (url.protocol === 'https:' || (url.protocol === 'http:' && LOOPBACK.test(url.hostname)))
    return url;
  throw new Error(`${text} must use https, as it is not on loopback.`);
}

/** Where an issuer's keys are, by its RFC 8414 or OpenID metadata. */
export async function discoverKeys(issuer: string): Promise<string> {
  const faults: string[] = [];
  for (const url of metadataUrls(secureUrl(issuer))) {
    const response = await fetch(url, {
      headers: { accept: 'application/json' },
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT),
    });
    const body: unknown = await response.json().catch(() => undefined);
    if (!response.ok) faults.push(`${url} answers ${response.status}`);
    else if (!isRecord(body)) faults.push(`${url} is not a JSON object`);
    else if (body.issuer !== issuer)
      faults.push(`${url} names the issuer ${JSON.stringify(body.issuer)}`);
    else if (typeof body.jwks_uri !== 'string') faults.push(`${url} has no jwks_uri`);
    else return body.jwks_uri;
  }
  throw new Error(`${faults.join('; ')}. Check auth.oauth.issuer, or set auth.oauth.jwksUri.`);
}

function metadataUrls({ origin, pathname }: URL): Set<string> {
  const path = pathname.replace(/\/$/, '');
  return new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
}
