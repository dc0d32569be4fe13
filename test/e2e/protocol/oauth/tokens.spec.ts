import { Module } from '@nestjs/common';
import { UnsecuredJWT } from 'jose';
import { PLATFORMS, toolCall, useApp, withApp } from '../../../support/app.js';
import { clerk, userOf } from '../../../support/auth.js';
import { Desk, ping } from './desk.js';
import { AUDIENCE, inSeconds, newKey, useIssuer } from './issuer.js';

const WELL_KNOWN = '/.well-known/oauth-protected-resource';
const POINTER = `resource_metadata="https://shop.example${WELL_KNOWN}/mcp"`;
const KEY = 'a-long-enough-api-key-for-an-agent-0123456789';

const issuer = useIssuer();
const shop = (auth = {}, mcp = {}) => ({
  guards: [],
  providers: [Desk],
  mcp: { auth: { oauth: issuer.oauth, ...auth }, ...mcp },
});
const ownOrUser = {
  canActivate(context) {
    const request = context.switchToHttp().getRequest();
    return Boolean((request.user ??= userOf(request)));
  },
};

describe.each(PLATFORMS)('OAuth tokens on %s', (platform) => {
  const host = useApp(() => ({
    ...shop({ guards: [ownOrUser], apiKeys: [{ key: KEY, id: 'bot' }] }),
    platform,
  }));

  it.each([
    [{ scope: 'a b', roles: ['clerk'] }],
    [{ scp: ['a', 'b'], role: 'clerk' }],
    [{ scp: 'a b', realm_access: { roles: ['clerk'] }, aud: ['other', AUDIENCE] }],
  ])('reads a principal from %j', async (claims) => {
    const { data } = await host.call('whoami', {}, await issuer.sign(claims));
    expect(data).toEqual({ id: 'oauth:u1', roles: ['clerk'], scopes: ['a', 'b'] });
  });

  it('points a caller with no token to the metadata', async () => {
    const { status, headers } = await host.post(ping, { user: null });
    expect(status).toBe(401);
    expect(headers.get('www-authenticate')).toBe(`Bearer realm="mcp", ${POINTER}`);
  });

  const claims = () => ({ iss: issuer.url, aud: AUDIENCE, sub: 'u1', exp: inSeconds(60) });
  const secret = { alg: 'HS256', privateKey: new Uint8Array(32) };
  it.each([
    ['has expired', () => issuer.sign({ exp: inSeconds(-60) })],
    ['has no valid exp claim', () => issuer.sign({ exp: undefined })],
    ['is not valid yet', () => issuer.sign({ nbf: inSeconds(600) })],
    ['is for another audience', () => issuer.sign({ aud: 'https://other.example' })],
    ['has no valid aud claim', () => issuer.sign({ aud: undefined })],
    ['names no subject', () => issuer.sign({ sub: undefined })],
    ['is bound to a key', () => issuer.sign({ cnf: { jkt: 'thumbprint' } })],
    ['is not signed with an asymmetric', () => issuer.sign({}, secret)],
    ['is not signed with an asymmetric', async () => new UnsecuredJWT(claims()).encode()],
    ['is not signed by its issuer', async () => issuer.sign({}, await newKey())],
    [
      'is not signed by its issuer',
      async () => issuer.sign({}, { ...(await newKey()), kid: issuer.keys[0].kid }),
    ],
  ])('refuses a token that %s', async (fault, token) => {
    const { status, headers } = await host.post(toolCall('whoami'), { user: await token() });
    expect(status).toBe(401);
    const challenge = headers.get('www-authenticate');
    expect(challenge).toContain(`error="invalid_token", error_description="The token ${fault}`);
    expect(challenge).toContain(POINTER);
  });

  it("leaves other credentials to the app's guards, and takes no other issuer's word", async () => {
    expect((await host.call('whoami', {}, clerk)).data.id).toBe(clerk.sub);
    expect((await host.call('whoami', {}, KEY)).data.id).toBe('key:bot');
    const user = await issuer.sign({ iss: 'https://other.example' });
    expect((await host.post(ping, { user })).status).toBe(401);
  });

  it.each([
    ['tools/call', { name: 'refund' }, 'refund', 'orders:write'],
    ['resources/read', { uri: 'shop://ledger' }, 'resource:ledger', 'ledger'],
    ['prompts/get', { name: 'apology' }, 'prompt:apology', 'letters'],
  ])('challenges %s for a scope, beside those held', async (method, params, tool, scope) => {
    const user = await issuer.sign({ scope: 'openid orders:read' });
    const { status, headers } = await host.post({ ...ping, method, params }, { user });
    expect(status).toBe(403);
    expect(headers.get('www-authenticate')).toBe(
      `Bearer realm="mcp", error="insufficient_scope", scope="orders:read ${scope}", ${POINTER}`,
    );
    expect(await host.audit({ tool, principalId: 'oauth:u1' })).toMatchObject([
      { outcome: 'denied' },
    ]);
  });

  it('does not challenge where more scopes cannot help', async () => {
    expect((await host.call('close', {}, await issuer.sign())).text).toContain('the role owner');
    expect((await host.call('refund', {}, KEY)).text).toContain('the scope orders:write');
  });
});

describe.each(PLATFORMS)('the metadata on %s', (platform) => {
  const closed = (_, response) => response.writeHead(401).end();
  const host = useApp(() => ({
    ...shop(),
    guards: undefined,
    platform,
    path: '/api/mcp',
    setup: (app) => {
      app.setGlobalPrefix('api');
      if (platform === 'express') app.use('/.well-known', closed);
    },
  }));

  it.each(['', '/mcp', '/api/mcp'])("is at '%s', outside guards and prefix", async (path) => {
    const response = await fetch(host.origin + WELL_KNOWN + path);
    expect(response.headers.get('access-control-allow-origin')).toBe('*');
    expect(await response.json()).toEqual({
      resource: AUDIENCE,
      resource_name: 'test',
      authorization_servers: [issuer.url],
      bearer_methods_supported: ['header'],
      scopes_supported: ['ledger', 'letters', 'orders:read', 'orders:write'],
    });
  });

  it('answers a preflight, and takes no changes', async () => {
    const send = (method) => fetch(host.origin + WELL_KNOWN, { method });
    expect((await send('OPTIONS')).headers.get('access-control-allow-headers')).toBe('*');
    expect((await send('POST')).status).toBe(405);
  });

  it("explains a refusal by the app's global guard", async () => {
    const textOf = async (claims) =>
      (await host.post(ping, { user: await issuer.sign(claims) })).text;
    expect(await textOf({})).toMatch(/The OAuth token is valid.*auth\.decorators/);
    expect(await textOf({ exp: 1 })).toContain('has expired');
  });

  it("comes before the app's middleware, whose refusals point to it", () => {
    @Module({})
    class Closed {
      configure = (consumer) => consumer.apply(closed).forRoutes('{*path}');
    }
    return withApp({ ...shop(), platform, imports: [Closed] }, async ({ origin, post }) => {
      expect((await post(ping, { user: null })).headers.get('www-authenticate')).toContain(POINTER);
      expect((await fetch(origin + WELL_KNOWN)).status).toBe(200);
    });
  });

  it('names the addressed host when the audience is no URL', () =>
    withApp(
      { ...shop({ oauth: { ...issuer.oauth, audience: 'api://shop' } }), platform },
      async ({ origin, url, post }) => {
        const { headers } = await post(ping, { user: null });
        expect(headers.get('www-authenticate')).toContain(`"${origin}${WELL_KNOWN}/mcp"`);
        expect(await (await fetch(`${origin}${WELL_KNOWN}/mcp`)).json()).toMatchObject({
          resource: url,
        });
      },
    ));
});

describe('OAuth beside other options', () => {
  it('shows the claims to auth.principal and auth.tenant', () => {
    const principal = ({ user }) => user.email && { id: user.email, roles: user.groups };
    return withApp(shop({ principal, tenant: ({ user }) => user.org }), async (host) => {
      const claims = { email: 'u1@shop.example', groups: ['clerk'], org: 'north' };
      expect((await host.call('whoami', {}, await issuer.sign(claims))).data).toEqual({
        id: 'oauth:u1@shop.example',
        roles: ['clerk'],
        scopes: [],
        tenant: 'north',
      });
      for (const lacking of ['email', 'org']) {
        const user = await issuer.sign({ ...claims, [lacking]: undefined });
        expect((await host.post(ping, { user })).status).toBe(403);
      }
    });
  });

  it('does not let a bad token in as anonymous', () =>
    withApp(shop({ anonymous: true }), async ({ post, audit }) => {
      expect((await post(ping, { user: null })).status).toBe(200);
      expect((await post(ping, { user: await issuer.sign({ exp: 1 }) })).status).toBe(401);
      expect(await audit()).toMatchObject([
        { outcome: 'unauthenticated', error: 'The token has expired.' },
      ]);
    }));

  it('counts challenges against the rate limit', () =>
    withApp(shop({}, { rateLimit: { calls: 1, per: '1h' } }), async ({ post }) => {
      const user = await issuer.sign();
      expect((await post(toolCall('refund'), { user })).status).toBe(403);
      expect((await post(toolCall('refund'), { user })).text).toContain('Rate limit reached');
    }));

  it.each(['issuer', 'jwksUri'])('fails the boot for an %s without https', (option) =>
    expect(
      withApp(shop({ oauth: { ...issuer.oauth, [option]: 'http://id.example' } }), () => {}),
    ).rejects.toThrow(new RegExp(`auth.oauth.${option}.*https`)),
  );
});
