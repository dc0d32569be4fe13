import { Module } from '@nestjs/common';
import { OrdersModule } from '../orders/orders.module.js';
import { ProductsModule } from '../products/products.module.js';
import { FulfilmentService } from './fulfilment.service.js';
import { PartnersService } from './partners.service.js';

/** The `fulfil_order` workflow. */
@Module({
  imports: [OrdersModule, ProductsModule],
  providers: [FulfilmentService, PartnersService],
})
export class FulfilmentModule {}
