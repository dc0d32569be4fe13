import { Module } from '@nestjs/common';
import { OrdersModule } from '../orders/orders.module.js';
import { PartnersModule } from '../partners/partners.module.js';
import { ProductsModule } from '../products/products.module.js';
import { FulfilmentService } from './fulfilment.service.js';

/** The `fulfil_order` workflow. */
@Module({
  imports: [OrdersModule, PartnersModule, ProductsModule],
  providers: [FulfilmentService],
})
export class FulfilmentModule {}
