import { Body, Controller, HttpCode, Post, UnauthorizedException } from '@nestjs/common';
import { JwtService } from '@nestjs/jwt';
import { IsEmail, IsString } from 'class-validator';
import { CustomersService } from '../customers/customers.service.js';
import { Public } from './auth.decorators.js';

class LoginDto {
  @IsEmail() email!: string;
  @IsString() password!: string;
}

/** Signs customers in. Staff tokens come from elsewhere; `npm start` prints some. */
@Controller('auth')
export class AuthController {
  constructor(
    private readonly customers: CustomersService,
    private readonly jwt: JwtService,
  ) {}

  @Public()
  @Post('login')
  @HttpCode(200)
  async login(@Body() { email, password }: LoginDto) {
    const customer = await this.customers.findByLogin(email, password);
    if (!customer) throw new UnauthorizedException('Wrong email or password.');
    return { token: this.jwt.sign({ sub: `customer-${customer.id}`, roles: ['customer'] }) };
  }
}
