import { Injectable } from '@nestjs/common';
import { IsString } from 'class-validator';
import { Arg, AuditService, McpContext, Sensitive, Tool } from '../../../src/index.js';
import { toolCall, useApp, withApp } from '../../support/app.js';
import { clerk, manager } from '../../support/auth.js';

class PayDto {
  @Sensitive() @IsString() iban!: string;
  @IsString() note!: string;
}

@Injectable()
class BankService {
  calls = 0;

  constructor(private readonly audit: AuditService) {}

  @Tool({ description: 'Pay', roles: ['manager'] })
  async pay(dto: PayDto, @Arg('pin', { redact: true }) _pin: string, @McpContext() { callId }) {
    this.calls++;
    const { items } = await this.audit.find();
    return { note: dto.note, rowNow: items.find(({ id }) => id === callId)?.outcome };
  }

  @Tool({ description: 'Balance', scopes: ['read', 'bank'], readOnly: true })
  balance() {
    return 100;
  }
}

const payment = { iban: 'DE00', pin: '1234', note: '{"password":"hunter2"}' };
const masked = { iban: '[redacted]', pin: '[redacted]', note: '{"password":"[redacted]"}' };
const reader = { sub: 'reader', scope: 'read bank' };

describe('the audit log of calls', () => {
  const host = useApp({ providers: [BankService] });

  it('has a started row while a writing tool runs, and the one finished row by the reply', async () => {
    const traceId = '4bf92f3577b34da6a3ce929d0e0e4736';
    const headers = { 'user-agent': 'agent/1', traceparent: `00-${traceId}-00f067aa0ba902b7-01` };
    const { json } = await host.post(toolCall('bank_pay', payment), { user: manager, headers });
    expect(json.result.structuredContent.rowNow).toBe('started');
    expect(await host.audit()).toEqual([
      expect.objectContaining({
        tool: 'bank_pay',
        outcome: 'ok',
        principalId: 'manager-1',
        arguments: masked,
        client: 'agent/1',
        ip: '127.0.0.1',
        traceId,
        durationMs: expect.any(Number),
      }),
    ]);
  });

  it.each([
    ['denied', toolCall('bank_pay', payment), clerk, 'needs the role manager'],
    ['denied', toolCall('bank_balance'), { sub: 'half', scope: 'read' }, 'needs the scope bank'],
    ['invalid', toolCall('bank_pay', { ...payment, ibna: 'DE00' }), manager, 'ibna'],
    [
      'invalid',
      toolCall('bank_pay', JSON.stringify({ ...payment, extra: { pinn: '1234' } })),
      manager,
      'extra',
    ],
    ['unknown_tool', toolCall('bank_pai', payment), manager, 'Did you mean bank_pay?'],
    ['unauthenticated', toolCall('bank_pay', payment), null, 'Unauthorized'],
  ])('records a call that is %s, without its secrets', async (outcome, body, user, error) => {
    await host.post(body, { user });
    const [row] = await host.audit();
    expect(row).toMatchObject({
      outcome,
      tool: body.params.name,
      error: expect.stringContaining(error),
    });
    expect(JSON.stringify([row.arguments, row.error])).not.toMatch(/DE00|1234|hunter2/);
  });

  it('does not suggest a tool that the caller may not see', async () => {
    await expect(host.call('bank_pai', {}, clerk)).rejects.toThrow(/Unknown tool: bank_pai\.$/);
  });

  it('records each call of a batch', async () => {
    const { json } = await host.post(
      [toolCall('bank_balance', {}, 1), toolCall('bank_pay', payment, 2)],
      { user: reader },
    );
    expect(json.map(({ result }) => result.isError)).toEqual([undefined, true]);
    expect((await host.audit({ principalId: 'reader' })).map((row) => row.outcome).sort()).toEqual([
      'denied',
      'ok',
    ]);
  });

  it('folds a flood of unauthenticated requests into counted rows', async () => {
    const total = (rows) => rows.reduce((sum, row) => sum + row.count, 0);
    const before = total(await host.audit({ outcome: 'unauthenticated' }));
    const attempt = (n) =>
      host.post(toolCall(`tool_${n}`), { user: null, headers: { 'user-agent': `bot/${n}` } });
    for (let wave = 0; wave < 10; wave++)
      await Promise.all(Array.from({ length: 40 }, (_, n) => attempt(wave * 40 + n)));
    const rows = await host.audit({ outcome: 'unauthenticated' });
    expect(total(rows) - before).toBe(400);
    expect(rows.length).toBeLessThan(60);
  });
});

describe('an audit log that cannot be written', () => {
  it('keeps a writing tool from running, and a result from leaving', async () => {
    await withApp({ providers: [BankService] }, async (host) => {
      await host.dataSource.query('DROP TABLE mcp_audit');
      expect((await host.call('bank_pay', payment, manager)).text).toContain('did not run');
      expect(host.app.get(BankService).calls).toBe(0);
      expect(await host.call('bank_balance', {}, reader)).toMatchObject({
        isError: true,
        data: undefined,
      });
    });
  });

  it('is no matter when audit is false', async () => {
    await withApp({ providers: [BankService], mcp: { audit: false } }, async (host) => {
      await host.dataSource.query('DROP TABLE mcp_audit');
      expect((await host.call('bank_balance', {}, reader)).text).toBe('100');
    });
  });
});
