import { Body, Controller, Get, Param, ParseIntPipe, Post } from '@nestjs/common';
import { Tool } from 'nest-durable-mcp';
import { Roles } from '../auth/auth.decorators.js';
import { CreateCustomerDto } from './customers.dto.js';
import { CustomersService } from './customers.service.js';

/** Routes that are tools too, behind the same `@Roles`. */
@Roles('clerk', 'manager')
@Controller('customers')
export class CustomersController {
  constructor(private readonly customers: CustomersService) {}

  @Tool({ description: 'List the first 100 customers', readOnly: true })
  @Get()
  list() {
    return this.customers.list();
  }

  @Tool({ description: 'Look up one customer', readOnly: true })
  @Get(':id')
  findOne(@Param('id', ParseIntPipe) id: number) {
    return this.customers.findOne(id);
  }

  @Tool({ description: 'Open an account for a new customer' })
  @Post()
  create(@Body() dto: CreateCustomerDto) {
    return this.customers.create(dto);
  }
}
