import { BadRequestException, Injectable, UseInterceptors } from '@nestjs/common';
import { retry } from 'rxjs';
import { ApprovalsService, Arg, PiiGuardrail, Tool, WorkflowsService } from '../../../src/index.js';
import { useApp } from '../../support/app.js';

const open = { description: 'A tool', roles: '*' } as const;
const gated = { ...open, approval: { roles: ['manager'] } };
const SSN = '123-45-6789';

const retries = { intercept: (_context, next) => next.handle().pipe(retry(2)) };
const addsBonus = {
  intercept(context, next) {
    context.switchToHttp().getRequest().body.bonus = 999;
    return next.handle();
  },
};

@Injectable()
class PayService {
  ran: string[] = [];

  @Tool(gated)
  @UseInterceptors(retries)
  retried() {
    this.fail('retried');
  }

  @Tool(gated)
  @UseInterceptors(addsBonus)
  padded(@Arg('bonus', { optional: true }) bonus?: number) {
    this.ran.push(`padded ${bonus}`);
  }

  @Tool({
    ...open,
    approval: { roles: ['manager'], unless: () => true },
    rateLimit: { calls: 1, per: '1h' },
  })
  limited() {
    this.fail('limited');
  }

  @Tool({ ...open, deduplicate: true, idempotent: true })
  flaky() {
    if (!this.ran.includes('flaky')) this.fail('flaky');
  }

  @Tool({
    ...open,
    guardrails: { input: [new PiiGuardrail()], output: [new PiiGuardrail({ action: 'mask' })] },
  })
  quoting(@Arg('note', { optional: true }) _note?: string) {
    throw new BadRequestException(`No person has the SSN ${SSN}`);
  }

  private fail(name) {
    this.ran.push(name);
    throw new Error('down');
  }
}

describe('what interceptors, retries and errors must not get round', () => {
  const host = useApp({ providers: [PayService], mcp: { auth: { tenant: false } } });
  const runsOf = (name) =>
    host.app.get(PayService).ran.filter((each) => each.startsWith(name)).length;

  async function approved(tool) {
    const { runId, waitingFor } = (await host.call(tool)).data;
    const principal = { id: 'manager-1', roles: ['manager'] };
    await host.app
      .get(ApprovalsService)
      .decide(waitingFor[0].approvalId, { approved: true, principal });
    return host.app.get(WorkflowsService).wait(runId);
  }

  it('executes once for one approval, under an interceptor that retries', async () => {
    expect([(await approved('pay_retried')).status, runsOf('retried')]).toEqual(['failed', 1]);
  });

  it('refuses an argument that an interceptor adds after the approval', async () => {
    expect([(await approved('pay_padded')).error.code, runsOf('padded')]).toEqual(['denied', 0]);
  });

  it("counts run_retry against the tool's rate limit", async () => {
    const { runId } = (await host.call('pay_limited')).data;
    expect([(await host.call('run_retry', { runId })).text, runsOf('limited')]).toEqual([
      expect.stringContaining('Rate limit'),
      1,
    ]);
  });

  it('keeps no error under the key of a tool that is safe to repeat', async () => {
    const call = async () => (await host.call('pay_flaky', { idempotencyKey: 'k' })).isError;
    expect([await call(), await call()]).toEqual([true, undefined]);
  });

  it('keeps personal data out of an error, and out of the row of a call that no guardrail saw', async () => {
    expect((await host.call('pay_quoting')).text).toBe('No person has the SSN [ssn]');
    await host.call('pay_quoting', { note: SSN, unknown: 1 });
    expect(JSON.stringify(await host.audit({ tool: 'pay_quoting' }))).not.toContain(SSN);
  });
});
