import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

export const AUDIENCE = 'https://shop.example/mcp';

/** An HTTP server on a free loopback port. */
export async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as any).port}`,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

export async function newKey(alg = 'ES256') {
  const { privateKey, publicKey } = await generateKeyPair(alg);
  const kid = randomUUID();
  return { alg, kid, privateKey, jwk: { ...(await exportJWK(publicKey)), kid } };
}

/** An issuer that signs whatever a test asks for, and can be made to misbehave. */
export async function startIssuer({
  path = '',
  metadataAt = '/.well-known/oauth-authorization-server',
} = {}) {
  const issuer: any = { keys: [await newKey()], requests: [], metadata: {}, isDown: false };
  const { origin, close } = await listen((request, response) => {
    issuer.requests.push(request.url);
    if (issuer.isDown) return request.socket.destroy();
    const body = {
      [metadataAt]: { issuer: issuer.url, jwks_uri: issuer.jwksUri, ...issuer.metadata },
      '/keys': { keys: issuer.keys.map(({ jwk }) => jwk) },
    }[request.url as string];
    response.writeHead(body ? 200 : 404).end(JSON.stringify(body));
  });
  const url = origin + path;
  const sign = (claims = {}, { alg, kid, privateKey } = issuer.keys[0]) =>
    new SignJWT({ iss: url, aud: AUDIENCE, sub: 'u1', exp: inSeconds(3600), ...claims })
      .setProtectedHeader({ alg, kid })
      .sign(privateKey);
  const oauth = { issuer: url, audience: AUDIENCE };
  return Object.assign(issuer, { url, jwksUri: `${origin}/keys`, oauth, sign, close });
}

/** Starts an issuer before a group of tests and closes it after. */
export function useIssuer() {
  const issuer: any = {};
  beforeAll(async () => void Object.assign(issuer, await startIssuer()));
  afterAll(() => issuer.close());
  return issuer;
}

export const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;
