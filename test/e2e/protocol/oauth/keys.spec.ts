import { jest } from '@jest/globals';
import { secureUrl } from '../../../../src/auth/oauth/discovery.js';
import { withApp } from '../../../support/app.js';
import { ping } from './desk.js';
import { newKey, startIssuer } from './issuer.js';

async function withIssuer({ options = () => ({}), ...layout }: any, test) {
  const issuer = await startIssuer(layout);
  const auth = { oauth: { ...issuer.oauth, ...options(issuer) } };
  try {
    await withApp({ guards: [], mcp: { auth } }, ({ post, logs }) => {
      const send = async (key) => post(ping, { user: await issuer.sign({}, key) });
      return test({ issuer, logs, send, status: async (key) => (await send(key)).status });
    });
  } finally {
    await issuer.close();
  }
}

function advance(seconds) {
  const then = Date.now() + seconds * 1000;
  jest.spyOn(Date, 'now').mockReturnValue(then);
}

beforeEach(() => advance(0));
afterEach(() => jest.restoreAllMocks());

describe("an issuer's keys", () => {
  it.each([
    ['', '/.well-known/openid-configuration'],
    ['/', '/.well-known/oauth-authorization-server'],
    ['/north', '/.well-known/oauth-authorization-server/north'],
    ['/north', '/.well-known/openid-configuration/north'],
    ['/north', '/north/.well-known/openid-configuration'],
  ])("are found for the path '%s' at %s", (path, metadataAt) =>
    withIssuer({ path, metadataAt }, async ({ status }) => expect(await status()).toBe(200)),
  );

  it('are fetched once, from jwksUri when it is given', () =>
    withIssuer({ options: ({ jwksUri }) => ({ jwksUri }) }, async ({ issuer, status }) => {
      expect(await Promise.all([status(), status(), status()])).toEqual([200, 200, 200]);
      for (let count = 0; count < 3; count++) expect(await status(await newKey())).toBe(401);
      expect(issuer.requests).toEqual(['/keys']);
    }));

  it('follow a rotation, and a withdrawal', () =>
    withIssuer({}, async ({ issuer, status }) => {
      const [old] = issuer.keys;
      expect(await status()).toBe(200);
      issuer.keys = [await newKey('RS256'), await newKey('Ed25519'), await newKey(), old];
      advance(6);
      for (const key of issuer.keys) expect(await status(key)).toBe(200);
      expect(await status({ ...old, kid: undefined })).toBe(200);
      issuer.keys.pop();
      advance(601);
      expect(await status(old)).toBe(401);
    }));

  it('are not needed to boot, and give 503 while they cannot be read', () =>
    withIssuer({}, async ({ issuer, logs, send, status }) => {
      expect(issuer.requests).toEqual([]);
      issuer.isDown = true;
      const { status: code, headers } = await send();
      expect([code, headers.get('retry-after'), headers.get('www-authenticate')]).toEqual([
        503,
        '5',
        null,
      ]);
      expect(await status()).toBe(503);
      expect(logs.filter((line) => line.includes('could not be read'))).toHaveLength(1);

      issuer.isDown = false;
      advance(6);
      expect(await status()).toBe(200);

      issuer.isDown = true;
      advance(6);
      expect([await status(await newKey()), await status()]).toEqual([503, 200]);
    }));

  it.each([
    [{ issuer: 'https://other.example' }, 'names the issuer "https://other.example"'],
    [{ jwks_uri: undefined }, 'has no jwks_uri'],
    [{ jwks_uri: 'data:,{}' }, 'must use https'],
  ])('are not taken from metadata with %j', (metadata, reason) =>
    withIssuer({}, async ({ issuer, logs, status }) => {
      issuer.metadata = metadata;
      expect(await status()).toBe(503);
      expect(logs.join('\n')).toContain(reason);
    }),
  );

  it('may come over plain http on loopback alone', () => {
    for (const url of ['https://id.example/', 'http://localhost:1/', 'http://[::1]/'])
      expect(secureUrl(url).href).toBe(url);
    for (const url of ['http://id.example', 'http://localhost.example', 'http://127.0.0.1.example'])
      expect(() => secureUrl(url)).toThrow('must use https');
  });
});
