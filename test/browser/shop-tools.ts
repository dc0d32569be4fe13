import { Injectable, NotFoundException } from '@nestjs/common';
import { IsInt, IsOptional, IsString, Min } from 'class-validator';
import { Arg, McpContext, Sensitive, Tool, Workflow } from '../../src/index.js';

class RefundDto {
  @IsInt() @Min(1) amountCents!: number;
  @IsString() reason!: string;
  @IsOptional() @IsString() @Sensitive() iban?: string;
}

@Injectable()
export class OrdersService {
  readonly refunds: any[] = [];
  /** A refund is not paid before this resolves. */
  bank: Promise<unknown> = Promise.resolve();
  isCarrierUp = false;
  readonly charges: number[] = [];

  @Tool({ description: 'Search orders by any text', roles: ['clerk', 'manager'], readOnly: true })
  search(@Arg('text') text: string) {
    if (text.includes('missing')) throw new NotFoundException(`No order matches ${text}`);
    return { orders: [1042] };
  }

  @Tool({
    description: 'Refund an order, in whole or in part',
    roles: ['clerk', 'manager'],
    destructive: true,
    approval: { roles: ['manager', 'supervisor'], timeout: '3d' },
  })
  async refund(@Arg('id') id: number, dto: RefundDto) {
    await this.bank;
    this.refunds.push({ id, amountCents: dto.amountCents });
    return { refundedCents: dto.amountCents };
  }

  @Workflow({
    name: 'fulfil_order',
    description: 'Charge for an order and ship it',
    roles: ['clerk'],
  })
  async fulfil(@Arg('orderId') orderId: number, @McpContext() wf) {
    await wf.step('reserve', () => ({ sku: 'GRINDER', quantity: 2 }));
    await wf.step('charge', () => (this.charges.push(orderId), { chargedCents: 17_800 }));
    const parcel = await wf.step('ship', () => this.ship(orderId), {
      retry: { attempts: 3, delay: 10 },
    });
    await wf.step('email', () => ({ sent: true }));
    return parcel;
  }

  @Workflow({
    name: 'return_order',
    description: 'Take a return from label to refund',
    roles: ['clerk'],
  })
  async takeReturn(@Arg('orderId') orderId: number, @McpContext() wf) {
    await wf.step('label', () => ({ label: `RET-${orderId}` }), { undo: () => {} });
    await wf.event('parcel', { timeout: '14d' });
    await wf.approval('sign-off', { roles: ['manager'], message: `Refund order ${orderId}?` });
  }

  private ship(orderId: number) {
    if (!this.isCarrierUp) throw new Error('The carrier has no van free');
    return { tracking: `TRK-${orderId}` };
  }
}

@Injectable()
export class StockService {
  private orders = 0;

  @Tool({ description: 'How many units are in stock', roles: '*', readOnly: true })
  level(@Arg('sku') sku: string) {
    if (sku === 'UNKNOWN') throw new NotFoundException('There is no such product');
    return { available: sku === 'GRINDER' ? 3 : 40 };
  }

  /** Every other order is turned down, so that a run goes round its cycle. */
  @Tool({ description: 'Order from the supplier', roles: ['clerk'], expose: false })
  order(@Arg('skus', { items: 'string' }) skus: string[]) {
    return { accepted: ++this.orders % 2 === 0, lines: skus.length };
  }
}
