import { jest } from '@jest/globals';
import { exportJWK, generateKeyPair } from 'jose';
import { listen } from './issuer.js';

const CALLBACK = 'http://127.0.0.1/callback';
const SCOPES = ['ledger', 'letters', 'orders:read', 'orders:write'];

/** A real authorization server, whose one user grants those scopes that `consent` holds. */
export async function startAuthorizationServer() {
  // It warns of its in-memory store, and of any Node before 22.
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  const { default: Provider } = await import('oidc-provider' as string);
  const consent = new Set<string>();
  const { origin, close } = await listen((request, response) =>
    request.url.startsWith('/interaction/')
      ? interact(request, response)
      : serve(request, response),
  );
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const provider = new Provider(origin, {
    jwks: { keys: [await exportJWK(privateKey)] },
    scopes: ['openid', ...SCOPES],
    ttl: { AccessToken: 600, Grant: 600, Interaction: 600, Session: 600 },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: () => ({ scope: SCOPES.join(' '), accessTokenFormat: 'jwt' }),
      },
    },
  });
  const serve = provider.callback();
  warn.mockRestore();

  async function interact(request, response) {
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: 'u1', clientId: params.client_id });
    for (const scope of params.scope.split(' ')) {
      const verb = consent.has(scope) ? 'add' : 'reject';
      grant[`${verb}OIDCScope`](scope);
      grant[`${verb}ResourceScope`](params.resource, scope);
    }
    const result = { login: { accountId: 'u1' }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  }

  return { issuer: origin, consent, close };
}

/** What an MCP client's host keeps for OAuth. `callback` is what its browser last came back with. */
export function oauthClient() {
  const kept: any = {};
  const client: any = {
    redirectUrl: CALLBACK,
    clientMetadata: {
      redirect_uris: [CALLBACK],
      grant_types: ['authorization_code'],
      token_endpoint_auth_method: 'none',
    },
    redirectToAuthorization: async (url) => void (client.callback = await browse(url)),
  };
  for (const name of ['clientInformation', 'tokens', 'codeVerifier', 'discoveryState']) {
    client[name] = () => kept[name];
    client[`save${name[0]!.toUpperCase()}${name.slice(1)}`] = (value) => void (kept[name] = value);
  }
  return client;
}

async function browse(url: URL) {
  const cookies = new Map();
  while (!url.href.startsWith(CALLBACK)) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response = await fetch(url, { redirect: 'manual', headers });
    const [location, text] = [response.headers.get('location'), await response.text()];
    if (!location) throw new Error(`${url.href} answers ${response.status}: ${text}`);
    for (const cookie of response.headers.getSetCookie())
      cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    url = new URL(location, url);
  }
  return url.searchParams;
}
