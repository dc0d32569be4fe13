import { Module } from '@nestjs/common';
import { OrdersModule } from '../orders/orders.module.js';
import { PartnersService } from './partners.service.js';

/** The other companies that the shop deals with. */
@Module({ imports: [OrdersModule], providers: [PartnersService], exports: [PartnersService] })
export class PartnersModule {}
