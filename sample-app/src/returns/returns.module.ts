import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { OrdersModule } from '../orders/orders.module.js';
import { PartnersModule } from '../partners/partners.module.js';
import { CarrierController } from './carrier.controller.js';
import { ReturnOrderWorkflow } from './return-order.workflow.js';
import { Return } from './return.entity.js';
import { ReturnsController } from './returns.controller.js';
import { ReturnsService } from './returns.service.js';

/** Goods sent back. */
@Module({
  imports: [TypeOrmModule.forFeature([Return]), OrdersModule, PartnersModule],
  controllers: [ReturnsController, CarrierController],
  providers: [ReturnsService, ReturnOrderWorkflow],
})
export class ReturnsModule {}
