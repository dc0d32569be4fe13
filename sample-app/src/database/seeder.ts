import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DataSource, type EntityManager } from 'typeorm';
import { Customer } from '../customers/customer.entity.js';
import { hashPassword } from '../customers/password.js';
import { Order } from '../orders/order.entity.js';
import { Product } from '../products/product.entity.js';

const PRODUCTS = [
  { sku: 'BEANS-1KG', name: 'Espresso beans, 1 kg', priceCents: 2400, received: 500 },
  { sku: 'FILTER-100', name: 'Paper filters, box of 100', priceCents: 650, received: 800 },
  { sku: 'GRINDER', name: 'Burr grinder', priceCents: 18_900, received: 4 },
  { sku: 'KETTLE', name: 'Gooseneck kettle', priceCents: 5900, received: 40 },
];
const CUSTOMERS = [
  { name: 'Harbour Café', email: 'harbour@example.com' },
  { name: 'Station Kiosk', email: 'kiosk@example.com' },
  { name: 'Corner Bakery', email: 'bakery@example.com' },
];
const ORDERS = [
  { sku: 'BEANS-1KG', quantity: 5, totalCents: 12_000, status: 'shipped' },
  { sku: 'KETTLE', quantity: 1, totalCents: 5900, status: 'placed' },
  { sku: 'GRINDER', quantity: 6, totalCents: 113_400, status: 'placed' },
] as const;

/** Fills an empty database. Its customers get passwords that nobody knows. */
@Injectable()
export class Seeder implements OnModuleInit {
  constructor(private readonly dataSource: DataSource) {}

  async onModuleInit(): Promise<void> {
    if (await this.dataSource.manager.exists(Product)) return;
    await this.dataSource.transaction((manager) => this.seed(manager));
  }

  private async seed(manager: EntityManager): Promise<void> {
    await manager.insert(Product, PRODUCTS);
    for (const [index, fields] of CUSTOMERS.entries()) {
      const passwordHash = await hashPassword(randomUUID());
      const customer = await manager.save(Customer, { ...fields, passwordHash });
      await manager.insert(Order, { ...ORDERS[index], customer, takenBy: 'seed' });
    }
  }
}
