import { Injectable } from '@nestjs/common';
import { IsInt, Min } from 'class-validator';
import { Arg, McpContext, Tool, Workflow, type WorkflowContext } from 'nest-durable-mcp';

export class OrderDto {
  @IsInt()
  @Min(1)
  quantity!: number;
}

@Injectable()
export class ShopService {
  @Tool({ description: 'Price some units', roles: ['clerk'], readOnly: true })
  price(@Arg('quantity') quantity: number) {
    return { cents: quantity * 250 };
  }

  @Workflow({ name: 'order', description: 'Place an order', roles: ['clerk'] })
  async order(dto: OrderDto, @McpContext() wf: WorkflowContext) {
    const { cents } = await wf.step('price', () => this.price(dto.quantity));
    const total = await wf.step('ship', () => cents + 100);
    return { total };
  }
}
