import { IsInt, IsString, Length, Max, Min } from 'class-validator';

/** A new order. */
export class CreateOrderDto {
  @IsInt() @Min(1) customerId!: number;
  @IsString() @Length(1, 40) sku!: string;
  @IsInt() @Min(1) @Max(100) quantity!: number;
}

/** Money to give back. */
export class RefundDto {
  @IsInt() @Min(1) @Max(10_000_000) amountCents!: number;
  @IsString() @Length(1, 200) reason!: string;
}
