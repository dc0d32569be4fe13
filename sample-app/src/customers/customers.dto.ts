import { IsEmail, IsOptional, IsString, Length, MaxLength } from 'class-validator';
import { Sensitive } from 'nest-durable-mcp';

/** A new customer. The audit log masks `password` by its name, and `phone` because it is marked. */
export class CreateCustomerDto {
  @IsString() @Length(1, 100) name!: string;
  @IsEmail() email!: string;
  @Sensitive() @IsOptional() @IsString() @MaxLength(30) phone?: string;
  @IsString() @Length(12, 200) password!: string;
}
