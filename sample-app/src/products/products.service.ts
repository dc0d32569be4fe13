import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Arg, Tool } from 'nest-durable-mcp';
import { LessThanOrEqual, Repository } from 'typeorm';
import { Product, Reservation } from './product.entity.js';
import type { ProductQuery } from './products.dto.js';

/** The catalogue and its stock. */
@Injectable()
export class ProductsService {
  constructor(
    @InjectRepository(Product) private readonly products: Repository<Product>,
    @InjectRepository(Reservation) private readonly reservations: Repository<Reservation>,
  ) {}

  list({ maxPriceCents }: ProductQuery): Promise<Product[]> {
    const where = maxPriceCents == null ? {} : { priceCents: LessThanOrEqual(maxPriceCents) };
    return this.products.find({ where, order: { sku: 'ASC' } });
  }

  async findOne(sku: string): Promise<Product> {
    const product = await this.products.findOneBy({ sku });
    if (!product) throw new NotFoundException(`There is no product ${sku}.`);
    return product;
  }

  @Tool({
    description: 'Count the units of a product that can still be sold',
    roles: ['clerk', 'manager', 'warehouse'],
    readOnly: true,
  })
  async stock(@Arg('sku', { description: 'As products_list gives it' }) sku: string) {
    const { received } = await this.findOne(sku);
    const reserved = (await this.reservations.sum('quantity', { sku })) ?? 0;
    return { sku, available: received - reserved };
  }

  async restock(sku: string, quantity: number) {
    await this.products.increment({ sku }, 'received', quantity);
    return this.stock(sku);
  }

  /** Safe to repeat with the same key. It writes before it counts, so that it cannot oversell. */
  async reserve(reservation: Reservation): Promise<void> {
    const { orderId, sku, idempotencyKey } = reservation;
    await this.reservations.createQueryBuilder().insert().values(reservation).orIgnore().execute();
    if (!(await this.reservations.existsBy({ orderId, idempotencyKey }))) {
      throw new ConflictException(`Order ${orderId} has already gone to fulfilment.`);
    }
    if ((await this.stock(sku)).available >= 0) return;
    await this.reservations.delete({ orderId });
    throw new ConflictException(`There is not enough ${sku} in stock.`);
  }
}
