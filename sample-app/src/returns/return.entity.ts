import { Column, CreateDateColumn, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** Why goods come back. */
export enum ReturnReason {
  Damaged = 'damaged',
  WrongItem = 'wrong_item',
  Unwanted = 'unwanted',
}

/** A customer's wish to send an order back. */
@Entity('returns')
export class Return {
  @PrimaryGeneratedColumn() id!: number;
  @Column({ unique: true }) orderId!: number;
  @Column('varchar') reason!: ReturnReason;
  @CreateDateColumn() openedAt!: Date;
}
