import { Type } from 'class-transformer';
import { IsInt, IsOptional, Max, Min } from 'class-validator';

/** Narrows the list of products. */
export class ProductQuery {
  @IsOptional() @Type(() => Number) @IsInt() @Min(0) @Max(10_000_000) maxPriceCents?: number;
}

/** A delivery from a supplier. */
export class RestockDto {
  @IsInt() @Min(1) @Max(10_000) quantity!: number;
}
