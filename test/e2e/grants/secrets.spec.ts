import { ForbiddenException, Inject, Injectable, UsePipes } from '@nestjs/common';
import { APP_INTERCEPTOR, REQUEST } from '@nestjs/core';
import { Arg, McpContext, Tool, Workflow, WorkflowsService } from 'nest-durable-mcp';
import { tap } from 'rxjs';
import { toolCall, useApp } from '../../support/app.js';
import { until } from '../../support/until.js';
import { connectAgent, jwtShop, restored } from './shop.js';

let failing: string | undefined;
function quoteIn(place, { headers }, Kind: any = Error) {
  if (failing === place) throw new Kind(`${place} saw ${headers.authorization}`);
}

class ListGuard {
  canActivate(context) {
    quoteIn('a list guard', context.switchToHttp().getRequest());
    return true;
  }
}

class Interceptor {
  intercept(context, next) {
    const request = context.switchToHttp().getRequest();
    return next.handle().pipe(
      tap(() => {
        quoteIn('an interceptor', request);
        quoteIn('a refusal', request, ForbiddenException);
      }),
    );
  }
}

@Injectable()
class Scoped {
  constructor(@Inject(REQUEST) private readonly request) {}

  check() {
    quoteIn('a guardrail', this.request);
  }

  transform(value) {
    quoteIn('a pipe', this.request);
    return value;
  }
}

@Injectable()
class Desk {
  @Tool({ name: 'ping', description: 'Answers', roles: '*', guardrails: { output: [Scoped] } })
  ping() {
    return 'pong';
  }

  @Workflow({ name: 'hold', description: 'Waits', roles: '*' })
  @UsePipes(Scoped)
  async hold(@Arg('id') id: number, @McpContext() wf) {
    await wf.event('go');
    return id;
  }
}

describe("the credential that auth.restore made for a grant, when the app's code quotes it", () => {
  const host = useApp(() => {
    const shop = jwtShop({ auth: { listGuards: [ListGuard] } });
    shop.mcp.skip = [...(shop.mcp.skip ?? []), Interceptor];
    const interceptor = { provide: APP_INTERCEPTOR, useClass: Interceptor };
    return { ...shop, providers: [...(shop.providers ?? []), Desk, Scoped, interceptor] };
  });
  afterEach(() => void (failing = undefined));

  async function expectHidden(place, reply = '') {
    const all = () => [...host.logs, reply].join();
    await until(() => all().includes(`${place} saw`));
    failing = undefined;
    expect(all()).toContain(`${place} saw Bearer [redacted]`);
    for (const secret of restored) expect(all()).not.toContain(secret);
  }

  it.each([
    ['a list guard', { jsonrpc: '2.0', id: 1, method: 'tools/list' }],
    ['a guardrail', toolCall('ping')],
    ['an interceptor', toolCall('ping')],
    ['a refusal', toolCall('ping')],
  ])('is hidden in the error of %s', async (place, message) => {
    const { token } = await connectAgent(host);
    failing = place;
    await expectHidden(place, (await host.post(message, { user: token })).text);
  });

  it('is hidden in the error of a pipe when a run resumes', async () => {
    const workflows = host.app.get(WorkflowsService);
    const { token } = await connectAgent(host);
    const { runId } = (await host.call('wf_hold', { id: 7 }, token)).data;
    await until(async () => (await workflows.get(runId)).status === 'waiting');
    failing = 'a pipe';
    await workflows.send(runId, 'go');
    await expectHidden('a pipe');
  });
});
