import { Body, Controller, HttpCode, Module, Post, ValidationPipe } from '@nestjs/common';
import { APP_GUARD, NestFactory } from '@nestjs/core';
import { addMethod, JwtGuard, quote } from './shop.js';

/** The shop with its one route, and nothing of MCP. */
export function create() {
  return createShop({});
}

/** The same with `decorators` on the route, and more in its module. */
export async function createShop({ decorators = [], imports = [], providers = [] }) {
  class QuotesController {}
  addMethod(QuotesController, 'quote', quote, {
    decorators: [Post(), HttpCode(200), ...decorators],
    parameter: Body(),
  });
  Controller('quotes')(QuotesController);

  class AppModule {}
  Module({
    imports,
    controllers: [QuotesController],
    providers: [{ provide: APP_GUARD, useClass: JwtGuard }, ...providers],
  })(AppModule);
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  return app.useGlobalPipes(new ValidationPipe({ whitelist: true, transform: true }));
}
