import { Injectable } from '@nestjs/common';
import { IsInt, IsOptional, IsString } from 'class-validator';
import { newId } from '../../../lib/values/id.js';
import { AuditLog } from '../../../src/audit/index.js';
import {
  McpConsoleModule,
  McpContext,
  Sensitive,
  Tool,
  Workflow,
  type WorkflowContext,
} from '../../../src/index.js';
import { tokenOf } from '../../support/auth.js';

export const admin = { sub: 'admin-1', roles: ['admin'] };
export const inTenant = (user, tenant) => ({ ...user, tenant });
export const carrier = { isDown: true };

class RefundDto {
  @IsInt() id!: number;
  @IsOptional() @IsString() @Sensitive() iban?: string;
}

@Injectable()
class Shop {
  @Tool({
    name: 'refund',
    description: 'Refund',
    roles: ['clerk'],
    approval: { roles: ['manager'] },
  })
  refund({ id, iban }: RefundDto) {
    return { refunded: id, iban };
  }

  @Workflow({ name: 'return', description: 'Return', roles: ['clerk'] })
  takeBack(@McpContext() wf: WorkflowContext) {
    return wf.call('pay', 'refund', { id: 7 });
  }

  @Workflow({ name: 'ship', description: 'Ship', roles: ['clerk'] })
  async ship(@McpContext() wf: WorkflowContext) {
    await wf.step('login', () => ({ user: 'shop', password: 'hunter2' }));
    await wf.step('manifest', () => 'x'.repeat(100_000));
    return wf.step('label', () => {
      if (carrier.isDown) throw new TypeError('The carrier is down');
      return { label: 'L1' };
    });
  }
}

/** The options of `bootApp` for a shop with the console. */
export function shop({ console: own = {}, mcp = {}, ...rest }: any = {}) {
  return {
    mcp: {
      approvals: { guards: [] },
      auth: {
        tenant: (request) => request.user?.tenant ?? 'home',
        restore({ id: sub, roles, tenant }) {
          const user = { sub, roles, tenant };
          return { user, headers: { authorization: `Bearer ${tokenOf(user)}` } };
        },
      },
      rateLimit: false,
      audit: { retention: false },
      ...mcp,
    },
    imports: [McpConsoleModule.forRoot({ roles: ['admin'], ...own })],
    providers: [Shop],
    ...rest,
  };
}

/** Requests to the data routes. */
export function apiOf(host) {
  const open = (path, user: any = admin, { headers, ...init }: any = {}) =>
    fetch(`${host.url}/console/api/${path}`, {
      ...init,
      headers: {
        ...(user && { authorization: `Bearer ${typeof user === 'string' ? user : tokenOf(user)}` }),
        ...headers,
      },
    });
  const read = async (response) => ({ status: response.status, body: await response.json() });
  const get = (path, user?) => open(path, user).then(read);
  const post = (path, user?, body = {}, headers = {}) =>
    open(path, user, {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json', ...headers },
    }).then(read);
  return { open, get, post };
}

/** Writes rows to the audit log. */
export function seed(host, rows: object[]) {
  const log = host.app.get(AuditLog);
  return Promise.all(
    rows.map((row) => log.record({ id: newId(), at: new Date(), outcome: 'ok', ...row })),
  );
}
