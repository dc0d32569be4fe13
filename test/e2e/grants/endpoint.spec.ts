import fastifyCookie from '@fastify/cookie';
import { Controller, Get, Module, Req, RequestMethod } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import cookieParser from 'cookie-parser';
import session from 'express-session';
import { Passport } from 'passport';
import { McpGrantsModule } from 'nest-durable-mcp/grants';
import { clientsOf, ERAS, PLATFORMS, toolCall, useApp, withApp } from '../../support/app.js';
import { RolesGuard } from '../../support/auth.js';
import { until } from '../../support/until.js';
import { connectAgent, jwt, jwtShop, publicUrl, restored, Shop, users } from './shop.js';

const boss = jwt.sign({ sub: 'boss', roles: ['manager'], tenant: 'a' });
const METADATA = `resource_metadata="${publicUrl}/.well-known/oauth-protected-resource/mcp"`;

describe.each(PLATFORMS)('a grant in an app with a JWT guard, on %s', (platform) => {
  const seen: unknown[] = [];
  const host = useApp(() => ({
    ...jwtShop({ approvals: { guards: [] } }),
    platform,
    setup: async (app) => {
      app.enableCors();
      app.use((request, _response, next) => (seen.push(request.headers.authorization), next()));
      await (platform === 'express' ? app.use(cookieParser()) : app.register(fastifyCookie));
    },
  }));
  const post = (name, user, headers = {}) => host.post(toolCall(name), { user, headers });

  it.each(ERAS)('lets a client of %s act as the person, with their rights of now', async (era) => {
    const { token, user, grant } = await connectAgent(host);
    const closers: any[] = [];
    const { call } = clientsOf(host.url, closers, { era });

    expect((await call('me', {}, token)).data).toEqual({ id: user.sub, roles: ['clerk'] });
    expect((await call('refund', {}, token)).text).toContain('Not allowed');
    user.roles = ['manager'];
    expect((await call('refund', {}, token)).data).toEqual({ refunded: true });
    expect(await host.audit({ grantId: grant.id, tool: 'me' })).toMatchObject([
      { principalId: user.sub, tenant: 'a', client: 'Laptop' },
    ]);
    expect(seen).not.toContain(`Bearer ${token}`);
    await closers[0]();
  });

  it('takes nothing from credentials beside the token', async () => {
    const { token, user, revoke } = await connectAgent(host);
    const headers = { cookie: `jwt=${boss}`, 'x-session': boss };
    const send = () =>
      clientsOf(`${host.url}?jwt=${boss}`).post(toolCall('me'), {
        user: token,
        headers,
      });

    expect((await send()).json.result.structuredContent.id).toBe(user.sub);
    await revoke();
    expect((await send()).status).toBe(401);
  });

  it('opens nothing but the endpoint', async () => {
    const authorization = `Bearer ${(await connectAgent(host)).token}`;
    const statusOf = async (path, more = {}) =>
      (await fetch(host.origin + path, { headers: { authorization, ...more } })).status;

    expect(await statusOf('/shop/me')).toBe(401);
    expect(await statusOf('/mcp/approvals')).toBe(401);
    expect(await statusOf('/mcp/approvals', { cookie: `jwt=${boss}` })).toBe(403);
    expect(await statusOf('/mcp')).toBe(405);
  });

  it('cannot make another grant through a tool of the app', async () => {
    const { token } = await connectAgent(host);

    expect((await post('connect', token)).text).toContain('Only a person');
    expect((await post('connect', boss)).text).toContain('mcpg_pat_');
  });

  it('shows neither the token nor what restore made', async () => {
    const { token, user } = await connectAgent(host);
    const replies = await Promise.all(['debug', 'complain', 'crash'].map((n) => post(n, token)));
    await host.post(toolCall('me', { note: `Mine is ${token}.` }), { user: token });
    user.isBanned = true;
    replies.push(await post('me', token));

    const shown = replies.map(({ text, headers }) => [text, [...headers]]);
    const all = JSON.stringify([shown, host.logs, await host.audit()]);
    for (const start of ['"Bearer', 'Bad Bearer', 'Upstream refused Bearer', 'Refused Bearer'])
      expect(all).toContain(`${start} [redacted]`);
    for (const secret of [token, 'eyJ', ...restored]) expect(all).not.toContain(secret);
    expect(replies[0].headers.get('access-control-allow-origin')).toBe('*');
    expect((await post('me', boss)).headers.get('x-renewed')).toContain('eyJ');
  });

  it.each<[string, (agent) => unknown]>([
    ['has been revoked', ({ revoke }) => revoke()],
    ['no longer has access', ({ user }) => users.set(user.sub, null)],
    ['another person or tenant', ({ user }) => (user.tenant = 'b')],
    ['another person or tenant', ({ user }) => (user.sub = 'boss')],
    ['is unknown', (agent) => (agent.token += 'x')],
  ])('says "%s" in a 401 with a challenge', async (message, change) => {
    const agent = await connectAgent(host);
    await change(agent);
    const { status, headers, json } = await post('me', agent.token);

    expect(status).toBe(401);
    expect(json.error.message).toContain(message);
    expect(headers.get('www-authenticate')).toContain('error="invalid_token"');
    expect(headers.get('www-authenticate')).toContain(METADATA);
    expect(headers.get('access-control-allow-origin')).toBe('*');
    expect((await host.audit({ outcome: 'unauthenticated' }))[0].error).toContain(message);
  });

  it('challenges a request with no credential', async () => {
    const { headers } = await post('me', null);
    expect(headers.get('www-authenticate')).toBe(`Bearer realm="mcp", ${METADATA}`);
  });

  it('does not call a token bad when restore fails', async () => {
    const { token, user } = await connectAgent(host);
    users.set(user.sub, new Error('The directory is down.'));
    const { status, text } = await post('me', token);

    expect(status).toBe(503);
    expect(text).not.toContain('directory');
    expect(host.logs.join()).toContain('The directory is down.');
  });
});

describe.each(PLATFORMS)('a grant in an app whose middleware needs a header, on %s', (platform) => {
  const needsBranch = (request, response, next) => {
    if (request.headers['x-branch']) return next();
    response.statusCode = 400;
    response.end('X-Branch is required');
  };
  const host = useApp(() => ({ ...jwtShop(), platform, setup: (app) => app.use(needsBranch) }));

  it('gets an audited 401 with a challenge once it is revoked', async () => {
    const { token, revoke } = await connectAgent(host);
    await revoke();
    const { status, headers } = await fetch(host.url, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'x-branch': 'north' },
      body: JSON.stringify(toolCall('me')),
    });

    expect(status).toBe(401);
    expect(headers.get('www-authenticate')).toContain('error="invalid_token"');
    const row = await until(async () => (await host.audit({ outcome: 'unauthenticated' }))[0]);
    expect(row.error).toContain('has been revoked');
  });
});

describe.each(PLATFORMS)('a grant in an app with Passport sessions, on %s', (platform) => {
  const passport = new Passport();
  passport.deserializeUser((id, done) => done(null, users.get(id) ?? false));
  const signedIn = {
    canActivate(context) {
      const request = context.switchToHttp().getRequest();
      const raw = request.raw ?? request;
      request.user = raw.user;
      return raw.isAuthenticated();
    },
  };
  const store = new session.MemoryStore();
  const host = useApp(() => ({
    platform,
    mcp: {
      auth: {
        tenant: (request) => request.user?.tenant,
        restore: ({ id }) => ({ request: { session: { passport: { user: id } } } }),
      },
    },
    guards: [
      { provide: APP_GUARD, useValue: signedIn },
      { provide: APP_GUARD, useClass: RolesGuard },
    ],
    imports: [McpGrantsModule.forRoot({ publicUrl })],
    controllers: [Shop],
    setup: (app) => {
      app.use(session({ secret: 'secret', store, resave: false, saveUninitialized: true }));
      app.use(passport.initialize());
      app.use(passport.session());
    },
  }));

  it('passes the session guard, and makes no session', async () => {
    const { token, user } = await connectAgent(host);
    const { json, headers } = await host.post(toolCall('me'), { user: token });

    expect(json.result.structuredContent).toEqual({ id: user.sub, roles: ['clerk'] });
    expect(headers.get('set-cookie')).toBeNull();
    expect(Object.keys(store.sessions)).toEqual([]);
    expect((await host.call('refund', {}, token)).isError).toBe(true);
    users.set(user.sub, null);
    expect((await host.post(toolCall('me'), { user: token })).status).toBe(403);
  });
});

describe('a grant beside auth.oauth, in an app with no global guard', () => {
  it('is known by the user that restore gives, and is not shown to verify', () => {
    const verified: string[] = [];
    const verify = (token) => (verified.push(token), token === 'outside' ? { sub: 'ann' } : null);
    const oauth = { issuer: 'https://id.example', audience: `${publicUrl}/mcp`, verify };
    const restore = ({ id }) => ({ user: users.get(id), headers: { authorization: 'Bearer own' } });
    const shop = jwtShop({ auth: { oauth, restore, tenant: () => 'a' } });
    return withApp({ ...shop, guards: [], providers: [] }, async (host) => {
      const { token, user } = await connectAgent(host);

      expect((await host.call('me', {}, token)).data.id).toBe(user.sub);
      expect(verified).toEqual([]);
      expect((await host.call('me', {}, 'outside')).data.id).toBe('ann');
      const { headers } = await host.post(toolCall('me'), { user: null });
      expect(headers.get('www-authenticate')).toContain(METADATA);
    });
  });
});

describe('a grant on Express', () => {
  @Controller()
  class Pages {
    @Get(':slug')
    page(@Req() { user }) {
      return user;
    }
  }

  @Module({})
  class Logging {
    configure(consumer) {
      const everything = { path: '{*rest}', method: RequestMethod.ALL };
      consumer.apply((_request, _response, next) => next()).forRoutes(everything);
    }
  }

  it('does not open a route of the app that has the same URL, and leaves API keys as they are', () => {
    const key = 'a-key-of-at-least-thirty-two-characters';
    const shop = jwtShop({ auth: { apiKeys: [{ key, id: 'ci', tenant: 'a' }] } });
    const options = {
      ...shop,
      platform: 'express',
      path: '/api/mcp',
      imports: [...shop.imports, Logging],
      controllers: [Shop, Pages],
      setup: (app) => app.setGlobalPrefix('api'),
    };
    return withApp(options, async (host) => {
      const { token } = await connectAgent(host);

      expect((await host.post(undefined, { method: 'GET', user: boss })).json.sub).toBe('boss');
      expect((await host.post(undefined, { method: 'GET', user: token })).status).toBe(401);
      expect((await host.call('me', {}, token)).data.roles).toEqual(['clerk']);
      expect((await host.post(toolCall('me'), { user: key })).text).toContain('API key is valid');
    });
  });
});
