import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { Tool } from 'nest-durable-mcp';
import { Roles } from '../auth/auth.decorators.js';
import { ProductQuery, RestockDto } from './products.dto.js';
import { ProductsService } from './products.service.js';

/** Anyone who is signed in may browse. */
@Controller('products')
export class ProductsController {
  constructor(private readonly products: ProductsService) {}

  @Tool({ description: 'List the products, or those up to a price', readOnly: true })
  @Get()
  list(@Query() query: ProductQuery) {
    return this.products.list(query);
  }

  @Get(':sku')
  findOne(@Param('sku') sku: string) {
    return this.products.findOne(sku);
  }

  @Tool({ description: "Add a supplier's delivery to a product's stock" })
  @Roles('warehouse', 'manager')
  @Post(':sku/restock')
  restock(@Param('sku') sku: string, @Body() dto: RestockDto) {
    return this.products.restock(sku, dto.quantity);
  }
}
