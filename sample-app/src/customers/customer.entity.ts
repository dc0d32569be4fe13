import { Exclude } from 'class-transformer';
import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A business that buys from the shop. */
@Entity('customers')
export class Customer {
  @PrimaryGeneratedColumn() id!: number;
  @Column() name!: string;
  @Column({ unique: true }) email!: string;
  @Column({ type: 'varchar', nullable: true }) phone!: string | null;
  @Exclude() @Column() passwordHash!: string;
}
