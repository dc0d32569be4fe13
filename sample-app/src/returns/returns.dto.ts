import { IsEnum, IsInt, Min } from 'class-validator';
import { ReturnReason } from './return.entity.js';

/** A new return. */
export class ReturnDto {
  @IsInt() @Min(1) orderId!: number;
  @IsEnum(ReturnReason) reason!: ReturnReason;
}
