import {
  Body,
  Controller,
  ForbiddenException,
  Get,
  Inject,
  Injectable,
  Module,
  Param,
  Post,
  Req,
  RequestMethod,
  Scope,
  VersioningType,
} from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { TypeOrmModule } from '@nestjs/typeorm';
import fastifyCookie from '@fastify/cookie';
import fastifyHelmet from '@fastify/helmet';
import { IsOptional, IsString } from 'class-validator';
import compression from 'compression';
import cookieParser from 'cookie-parser';
import session from 'express-session';
import helmet from 'helmet';
import { Passport } from 'passport';
import {
  ApprovalsService,
  McpContext,
  McpModule,
  Tool,
  Workflow,
  WorkflowsService,
} from '../../../src/index.js';
import { McpTester, memoryDatabase } from '../../../src/testing/index.js';
import { PLATFORMS, useApp, withApp } from '../../support/app.js';
import { clerk, manager, tokenOf, userOf } from '../../support/auth.js';
import { ClsModule, ClsService } from '../../support/cls.js';
import { until } from '../../support/until.js';

const open = (name: string, more = {}) =>
  ({ name, description: 'A tool', roles: '*', ...more }) as any;
const answer = (response, status: number, message: string) => {
  response.statusCode = status;
  response.end(JSON.stringify({ message }));
};
const state = { isClosed: false, isLimited: false, isBarred: false, undoneIn: '', opened: 0 };
const finished: string[] = [];

class NoteDto {
  @IsOptional() @IsString() org?: string;
}

@Injectable({ scope: Scope.REQUEST })
class Visit {
  by = 'nobody';
}

@Injectable()
class VisitMiddleware {
  constructor(private readonly visit: Visit) {}

  use(request, _response, next) {
    this.visit.by = userOf(request)?.sub;
    next();
  }
}

@Injectable()
class ManagersOnly {
  use(request, _response, next) {
    if (!userOf(request)?.roles.includes('manager')) throw new ForbiddenException('Managers only');
    next();
  }
}

const locked = (_request, response) => answer(response, 423, 'Locked');
const byPath = (request, response, next) =>
  request.originalUrl.includes('/secret') ? answer(response, 403, 'A secret') : next();
const limiter = (_request, response, next) =>
  state.isLimited ? answer(response, 429, 'Slow down') : next();
const bar = (_request, response, next) =>
  state.isBarred ? answer(response, 403, 'Barred') : next();

function everywhere(request, response, next) {
  const { method, originalUrl } = request;
  if (state.isClosed && !request.socket.remoteAddress) return answer(response, 403, 'Closed');
  state.opened++;
  response.on('close', () => finished.push(`${method} ${originalUrl} ${response.statusCode}`));
  next();
}

@Controller('admin')
class AdminController {
  @Tool(open('purge')) @Post('purge') purge() {
    return 'purged';
  }

  @Tool(open('status')) @Get('status') status() {
    return 'up';
  }

  @Tool(open('peek', { skip: [ManagersOnly] })) @Get('peek') peek() {
    return 'peeked';
  }
}

@Controller()
class DeskController {
  constructor(@Inject(ClsService) private readonly cls) {}

  @Tool(open('secret')) @Get('files/secret') secret() {}
  @Tool(open('restart')) @Post('ops/restart') restart() {}
  @Tool(open('moved')) @Get('moved') moved() {}
  @Tool(open('ledger')) @Get('orgs/:org/ledger') ledger(@Param('org') _org: string) {}

  @Tool(open('ping', { skip: [locked] })) @Get('ops/ping') ping() {
    return 'pong';
  }

  @Tool(open('note')) @Post('notes') note(@Body() { org }: NoteDto) {
    return { org, user: this.cls.get('user') };
  }

  @Tool(open('gated', { approval: { roles: ['manager'] } }))
  @Post('notes/gated')
  gated(@Body() { org }: NoteDto) {
    return { org, user: this.cls.get('user') };
  }
}

@Controller('visits')
class VisitsController {
  constructor(private readonly visit: Visit) {}

  @Tool(open('visit')) @Get() visitor(@Req() request) {
    return { by: this.visit.by, cookies: request.cookies };
  }
}

@Injectable()
class Flows {
  constructor(@Inject(ClsService) private readonly cls) {}

  @Workflow(open('later'))
  async later(@McpContext() wf) {
    await wf.sleep('pause', 1);
    const user = await wf.step('read', () => this.cls.get('user'));
    return { user, note: await wf.call('note', 'note', { org: 'other' }) };
  }

  @Workflow(open('undone'))
  async undone(@McpContext() wf) {
    await wf.step('do', () => 1, {
      undo: () => void (state.undoneIn = this.cls.get('user')),
    });
    await wf.call('purge', 'purge');
  }
}

@Module({
  imports: [
    ClsModule.forRoot({
      middleware: { mount: true, setup: (cls, request) => cls.set('user', userOf(request)?.sub) },
    }),
  ],
  controllers: [AdminController, DeskController, VisitsController],
  providers: [Visit, Flows],
})
class DeskModule {
  configure(consumer) {
    consumer
      .apply(ManagersOnly)
      .exclude({ path: 'admin/status', method: RequestMethod.GET, version: '1' }, 'admin/status')
      .forRoutes(AdminController);
    consumer.apply(VisitMiddleware).forRoutes(VisitsController);
    consumer.apply(byPath).forRoutes('{*path}');
    consumer
      .apply((request, _response, next) => {
        if (request.body) request.body.org = 'acme';
        next();
      })
      .forRoutes(DeskController);
  }
}

const restore = ({ id, roles }) => {
  const user = { sub: id, roles };
  return { user, headers: { authorization: `Bearer ${tokenOf(user)}` } };
};

describe.each(PLATFORMS)('middleware on %s', (platform) => {
  const host = useApp({
    platform,
    imports: [DeskModule],
    path: '/api/mcp',
    mcp: { auth: { restore }, workflows: { lease: '1s' } },
    setup: async (app) => {
      app.setGlobalPrefix('api');
      app.enableVersioning({ type: VersioningType.URI, defaultVersion: '1' });
      app.enableCors();
      if (platform === 'express') {
        app.use(helmet(), compression({ threshold: 0 }), cookieParser());
      } else {
        await app.register(fastifyHelmet);
        await app.register(fastifyCookie);
      }
      app.use(everywhere);
      app.use('/api/v1/ops', locked);
      app.use('/api/v1/orgs/:org/ledger', locked);
      app.use('/api/v1/notes/gated', limiter);
      app.use('/api/v1/notes/gated', bar);
      if (platform === 'express') app.use('/api/v1/moved', (_, response) => response.redirect('/'));
      else
        app
          .getHttpAdapter()
          .getInstance()
          .addHook('preHandler', async ({ url }, reply) => {
            if (url === '/api/v1/moved') return reply.redirect('/');
          });
    },
  });
  const text = async (name, args = {}, user = clerk) => (await host.call(name, args, user)).text;
  const ended = (runId) =>
    until(async () => {
      const run = await host.app.get(WorkflowsService).get(runId);
      return ['completed', 'failed'].includes(run.status) && run;
    });
  const approve = async (runId) => {
    const approvals = host.app.get(ApprovalsService);
    const principal = { id: manager.sub, roles: manager.roles };
    const pending = await until(async () =>
      (await approvals.pending(principal)).find((each) => each.runId === runId),
    );
    await approvals.decide(pending.id, { principal, approved: true });
    return ended(runId);
  };
  afterEach(() => Object.assign(state, { isClosed: false, isLimited: false, isBarred: false }));

  it.each([
    ['purge', 'POST', 'admin/purge', 403, 'Not allowed: Managers only'],
    ['secret', 'GET', 'files/secret', 403, 'Not allowed: A secret'],
    ['restart', 'POST', 'ops/restart', 423, 'Not allowed: Locked'],
    [
      'moved',
      'GET',
      'moved',
      302,
      "Not allowed: The app's middleware answered 302 in place of the route.",
    ],
    ['status', 'GET', 'admin/status', 200, 'up'],
    ['peek', 'GET', 'admin/peek', 403, 'peeked'],
    ['ping', 'GET', 'ops/ping', 423, 'pong'],
  ])('judges %s as its route, unless it skips', async (name, method, path, status, expected) => {
    const headers = { authorization: `Bearer ${tokenOf(clerk)}` };
    const rest = await fetch(`${host.origin}/api/v1/${path}`, {
      method,
      headers,
      redirect: 'manual',
    });
    expect([rest.status, await text(name)]).toEqual([status, expected]);
  });

  it('lets through whom the route does', async () => {
    expect(await text('purge', {}, manager)).toBe('purged');
  });

  it('is not escaped by an empty path argument', async () => {
    expect(await text('ledger', { org: 'a' })).toBe('Not allowed: Locked');
    expect(await text('ledger', { org: '' })).toMatch(/org is part of a path/);
  });

  it('gives the method the body and the context that middleware has set', async () => {
    expect((await host.call('note', { org: 'other' })).data).toEqual({
      org: 'acme',
      user: 'clerk-1',
    });
    expect(finished).toContain('POST /api/v1/notes 200');
  });

  it('shares request-scoped providers with the method', async () => {
    const client = await host.connect(clerk, { cookie: 'theme=dark' });
    const { structuredContent } = await host.callTool(client, { name: 'visit' });
    expect(structuredContent).toEqual({ by: 'clerk-1', cookies: { theme: 'dark' } });
  });

  it('gives each pass and each of its calls a context, and ends their responses', async () => {
    const run = await ended((await host.call('wf_later')).data.runId);
    expect(run.output).toEqual({ user: 'clerk-1', note: { org: 'acme', user: 'clerk-1' } });
    const { runId } = (await host.call('gated', { org: 'other' })).data;
    expect((await approve(runId)).output).toEqual({ org: 'acme', user: 'clerk-1' });
    // Each of the three clients may keep a stream open.
    const streams = () => state.opened - finished.length;
    await until(() => streams() <= 3);
  });

  it("refuses a run's call, and undoes the run in its context", async () => {
    state.undoneIn = '';
    const run = await ended((await host.call('wf_undone')).data.runId);
    expect([run.error.message, state.undoneIn]).toEqual(['Not allowed: Managers only', 'clerk-1']);
  });

  it('postpones a run that middleware refuses, and names skip', async () => {
    state.isClosed = true;
    const { runId } = await host.app
      .get(WorkflowsService)
      .start('later', {}, { principal: { id: 'clerk-1', roles: ['clerk'] } });
    await until(() => host.logs.some((line) => /will be tried again.*Closed.* skip/.test(line)));
    state.isClosed = false;
    expect((await ended(runId)).status).toBe('completed');
  });

  it('stops an approved call that middleware has come to refuse', async () => {
    const { runId } = (await host.call('gated')).data;
    state.isBarred = true;
    expect((await approve(runId)).error.message).toMatch(/Barred/);
  });

  it('counts a 429 only where something is called', async () => {
    const { runId } = (await host.call('gated')).data;
    state.isLimited = true;
    expect(await text('gated')).toBe('Slow down');
    const read = await host.call('run_get', { runId }, { ...clerk, roles: [] });
    expect(read.data).toEqual((await host.call('run_get', { runId })).data);
    expect(read.data).toMatchObject({ runId, status: 'waiting' });
  });
});

describe('a Passport session', () => {
  @Injectable()
  class Profile {
    @Workflow(open('profile'))
    async profile(@Req() request, @McpContext() wf) {
      return { isSignedIn: request.isAuthenticated(), roles: wf.principal.roles };
    }
  }

  it('names the user of a run, who loses access once it names nobody', () => {
    const users = { ann: { id: 'ann', roles: ['promoted'] } };
    const passport = new Passport();
    passport.deserializeUser((id: string, done) => done(null, users[id] ?? false));
    const auth = { restore: ({ id }) => ({ request: { session: { passport: { user: id } } } }) };
    const setup = (app) =>
      app.use(
        session({ secret: 'secret', resave: false, saveUninitialized: false }),
        passport.initialize(),
        passport.session(),
      );
    const options = { platform: 'express', guards: [], providers: [Profile], mcp: { auth }, setup };
    return withApp(options, async ({ app }) => {
      const workflows = app.get(WorkflowsService);
      const runAs = async (id: string) => {
        const { runId } = await workflows.start('profile', {}, { principal: { id } });
        return until(async () => {
          const { output, error } = await workflows.get(runId);
          return output ?? error?.code;
        });
      };
      expect(await runAs('ann')).toEqual({ isSignedIn: true, roles: ['promoted'] });
      expect(await runAs('bob')).toBe('access_lost');
    });
  });
});

describe('middleware that finds no credential', () => {
  @Injectable()
  class Greeter {
    @Workflow(open('greet'))
    greet(@Req() request) {
      return { sub: request.user.sub };
    }
  }

  it.each([undefined, { isGuest: true }])('does not replace a restored user with %j', (guest) => {
    const auth = { restore: ({ id, roles }) => ({ user: { sub: id, roles } }) };
    const setup = (app) =>
      app.use((request, _response, next) => {
        request.user = userOf(request) ?? guest;
        next();
      });
    return withApp({ guards: [], providers: [Greeter], mcp: { auth }, setup }, async (host) =>
      expect((await host.call('wf_greet')).data.output).toEqual({ sub: 'clerk-1' }),
    );
  });
});

describe("the request hook of Nest's Express adapter", () => {
  @Controller('pings')
  class PingsController {
    @Get()
    @Tool(open('ping'))
    ping(@Req() request) {
      return { hookedAt: request.hookedAt ?? null };
    }
  }

  it('runs for a tool, even when it is set after the boot', () =>
    withApp({ platform: 'express', controllers: [PingsController] }, async (host) => {
      expect((await host.call('ping')).data).toEqual({ hookedAt: null });
      host.app.getHttpAdapter().setOnRequestHook((request, _response, done) => {
        request.hookedAt = request.url;
        done();
      });
      expect((await host.call('ping')).data).toEqual({ hookedAt: '/pings' });
    }));
});

describe('a process without HTTP', () => {
  it("runs the modules' middleware, less what the module skips", async () => {
    const module = await Test.createTestingModule({
      imports: [
        TypeOrmModule.forRoot(memoryDatabase()),
        McpModule.forRoot({ name: 'desk', skip: [byPath], auth: { tenant: false, restore } }),
        DeskModule,
      ],
    }).compile();
    const mcp = await McpTester.create(module);
    try {
      const ann = mcp.as({ id: 'ann', roles: ['clerk'] });
      expect((await ann.call('purge')).text).toBe('Not allowed: Managers only');
      expect((await ann.call('secret')).isError).toBe(false);
      expect((await ann.call('wf_later')).run?.output).toMatchObject({ user: 'ann' });
    } finally {
      await mcp.close();
    }
  });
});
