// A small app for each break, which runs on both releases. The program sends what came of each: as
// it was written for the previous release and, given UPGRADED, with the changelog's step as well.
import 'reflect-metadata';
import {
  Body,
  Controller,
  createParamDecorator,
  Get,
  Injectable,
  Module,
  Param,
  Patch,
  Put,
  UseGuards,
} from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { IsOptional, IsString } from 'class-validator';
import { map } from 'rxjs';
import {
  Arg,
  AuditService,
  McpContext,
  McpDatabaseModule,
  McpModule,
  Tool,
  Workflow,
  WorkflowsService,
} from 'nest-durable-mcp';
import { withApp } from '../support/app.js';
import { clerk, TokenGuard, tokenOf } from '../support/auth.js';
import { createDatabase } from '../support/database.js';
import { until } from '../support/until.js';

const job = { name: 'job', description: 'Works', roles: ['clerk'] };
const decided = {
  tenant: false,
  restore: ({ id, roles }) => ({
    user: { sub: id, roles },
    headers: { authorization: `Bearer ${tokenOf(clerk)}` },
  }),
};

const moduleWith = (options) => McpModule.forRoot({ name: 'shop', auth: decided, ...options });

/** Boots an app, and gives what one call answers. */
const answerOf = ({ mcp, tool = 'job', args = {}, user = clerk, ...parts }: any) =>
  withApp({ mcpModule: moduleWith(mcp), ...parts }, async (host) => {
    const { isError, text, data } = await host.call(tool, args, user);
    if (isError) throw new Error(text);
    return data?.output ?? data;
  });

@Injectable()
class Plain {
  @Tool(job)
  job() {
    return { done: true };
  }
}

function workflowOf(body, options = {}) {
  @Injectable()
  class Flow {
    @Workflow({ ...job, ...options })
    job(@McpContext() wf) {
      return body(wf);
    }
  }
  return { providers: [Flow], tool: 'wf_job' };
}

/** Each takes whether the step has been applied. Its key begins the changelog's entry. */
const BREAKS: Record<string, (step: boolean) => Promise<unknown>> = {
  '`auth.tenant` is required': (step) =>
    answerOf({
      ...workflowOf(() => 'done'),
      mcp: { auth: { restore: decided.restore, ...(step && { tenant: false }) } },
    }),

  '`auth.restore` is required': (step) =>
    answerOf({
      ...workflowOf(() => 'done'),
      mcp: { auth: { tenant: false, ...(step && { restore: false }) } },
    }),

  '`storage.encryptionKeys` is required'(step) {
    @Injectable()
    class Flow {
      @Workflow(job)
      job(@Arg('pin', { redact: true }) pin: string) {
        return pin.length;
      }
    }
    const mcp = step && { storage: { encryptionKeys: false } };
    return answerOf({ providers: [Flow], tool: 'wf_job', args: { pin: '1234' }, mcp });
  },

  '`auth.globalGuards` is gone'(step) {
    const user = '0123456789abcdef'.repeat(2);
    const auth = {
      apiKeys: [{ key: user, id: 'agent', roles: ['clerk'] }],
      decorators: [Reflect.metadata('public', true)],
    };
    const mcp = step ? { auth, skip: [TokenGuard] } : { auth: { ...auth, globalGuards: false } };
    return answerOf({ providers: [Plain], user, mcp });
  },

  'Every global interceptor must be named'(step) {
    class Envelope {
      intercept = (_context, next) => next.handle().pipe(map((data) => ({ data })));
    }
    const providers = [Plain, { provide: APP_INTERCEPTOR, useClass: Envelope }];
    return answerOf({ providers, mcp: step && { skip: [Envelope] } });
  },

  '`McpDatabaseModule` is refused in an app with tenants'(step) {
    const options = { roles: ['clerk'], allowMcpTables: true, ...(step && { allTenants: true }) };
    return answerOf({
      imports: [McpDatabaseModule.forRoot(options)],
      mcp: { auth: { tenant: () => 'acme' } },
      tool: 'db_query',
      args: { sql: 'SELECT 1 AS one' },
    });
  },

  'A decorator that replaces a method must keep its metadata'(step) {
    const wrapped = (_target, _key, descriptor) => {
      const original = descriptor.value;
      descriptor.value = () => original();
    };
    const guarded = UseGuards({ canActivate: () => true });
    const [upper, lower] = step ? [guarded, wrapped] : [wrapped, guarded];
    @Injectable()
    class Wrapped {
      @Tool(job)
      @upper
      @lower
      job() {
        return { done: true };
      }
    }
    return answerOf({ providers: [Wrapped] });
  },

  'A path parameter cannot share its name'(step) {
    class Product {
      @IsString() code!: string;
    }
    const named = step ? Arg('currentCode') : () => {};
    @Controller('products')
    class Products {
      @Put(':code')
      @Tool(job)
      job(@named @Param('code') code: string, @Body() product: Product) {
        return { codes: [code, product.code] };
      }
    }
    const args = { code: 'A', ...(step && { currentCode: 'A' }) };
    return answerOf({ controllers: [Products], args });
  },

  'A custom decorator that reads the query or the body needs arguments'(step) {
    const Page = createParamDecorator((_, it) => it.switchToHttp().getRequest().query.page ?? 1);
    @Controller('products')
    class Products {
      @Get()
      @Tool({ ...job, ...(step && { query: { properties: {} } }) })
      job(@Page() page: number) {
        return { page };
      }
    }
    return answerOf({ controllers: [Products] });
  },

  "A tool passes its route's middleware"(step) {
    const csrf = (_request, response) => response.status(403).end();
    @Controller('products')
    class Products {
      @Put()
      @Tool(job)
      job() {
        return { done: true };
      }
    }
    @Module({ controllers: [Products] })
    class ProductsModule {
      configure = (consumer) => consumer.apply(csrf).forRoutes(Products);
    }
    return answerOf({ imports: [ProductsModule], mcp: step && { skip: [csrf] } });
  },

  'A `PATCH` or `PUT` tool refuses `null`'(step) {
    class Change {
      @IsOptional() @IsString() note?: string;
    }
    class NullableChange {
      @IsOptional() @IsString() note?: string | null;
    }
    @Controller('orders')
    class Orders {
      @Patch()
      @Tool({ ...job, input: step ? NullableChange : Change })
      job(@Body() _change: object) {
        return { done: true };
      }
    }
    return answerOf({ controllers: [Orders], args: { note: null } });
  },

  'A filter whose `tenant` or `principalId` is `undefined` throws': (step) =>
    withApp({ mcpModule: moduleWith({}), providers: [Plain] }, async (host) => {
      await host.call('job', {});
      const { items } = await host.app.get(AuditService).find(step ? {} : { tenant: undefined });
      return items.map(({ tool }) => tool);
    }),

  'Code gets a whole result or an error'(step) {
    @Injectable()
    class Report {
      @Tool({ ...job, name: 'report', readOnly: true })
      report() {
        return { text: 'x'.repeat(1_500_000) };
      }
    }
    const { providers, tool } = workflowOf(async (wf) => {
      await wf.call('report', 'report', {});
      return 'done';
    });
    const limits = step && { checkpointBytes: 2_000_000 };
    return answerOf({ providers: [...providers, Report], tool, mcp: limits && { limits } });
  },

  async 'A run is held when a deploy renames a step'(step) {
    const database = await createDatabase();

    const release = (name, options?) => ({
      database,
      mcpModule: moduleWith({}),
      ...workflowOf(async (wf) => {
        await wf.step(name, () => 'charged', options);
        await wf.event('paid');
        return 'done';
      }),
    });
    try {
      const { data } = await withApp(release('charge'), (host) => host.call('wf_job', {}));
      return await withApp(release('bill', step ? { formerly: 'charge' } : {}), async (host) => {
        const workflows: WorkflowsService = host.app.get(WorkflowsService);
        await workflows.send(data.runId, 'paid', {});
        const run = await until(async () => {
          const now = await workflows.get(data.runId);
          return (
            (now?.status === 'completed' || now?.waitingFor?.some(({ kind }) => kind === 'code')) &&
            now
          );
        });
        if (run.status !== 'completed') throw new Error('It waits for code.');
        return run.output;
      });
    } finally {
      await database.drop();
    }
  },
};

const outcomeOf = (work: Promise<unknown>) =>
  work.then(
    (answer) => ({ answer }),
    ({ message }) => ({ refusal: message }),
  );

const outcomes = {};
for (const [entry, app] of Object.entries(BREAKS)) {
  const unchanged = await outcomeOf(app(false));
  outcomes[entry] = { unchanged, upgraded: process.env.UPGRADED && (await outcomeOf(app(true))) };
}
process.send!(outcomes, () => process.exit());
