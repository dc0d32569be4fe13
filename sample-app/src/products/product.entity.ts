import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Something that the shop sells. */
@Entity('products')
export class Product {
  @PrimaryColumn() sku!: string;
  @Column() name!: string;
  @Column() priceCents!: number;
  /** Every unit ever received. What is left is this less the reservations. */
  @Column() received!: number;
}

/** Stock taken for one order. */
@Entity('reservations')
export class Reservation {
  @PrimaryColumn() orderId!: number;
  @Column() sku!: string;
  @Column() quantity!: number;
  @Column() idempotencyKey!: string;
}
