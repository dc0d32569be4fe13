import { Body, Controller, HttpCode, Module, Post, ValidationPipe } from '@nestjs/common';
import { APP_GUARD, NestFactory } from '@nestjs/core';
import compression from 'compression';
import cookieParser from 'cookie-parser';
import helmet from 'helmet';
import { addMethod, JwtGuard, quote } from './shop.js';

/** The shop with its one route, and nothing of MCP. */
export function create({ middleware }) {
  return createShop({ middleware });
}

/** The same with `decorators` on the route, more in its module and, if asked, the usual middleware. */
export async function createShop({ decorators = [], imports = [], providers = [], middleware }) {
  class QuotesController {}
  addMethod(QuotesController, 'quote', quote, {
    decorators: [Post(), HttpCode(200), ...decorators],
    parameter: Body(),
  });
  Controller('quotes')(QuotesController);

  class AppModule {}
  Module({
    imports: middleware ? [...imports, await clsModule()] : imports,
    controllers: [QuotesController],
    providers: [{ provide: APP_GUARD, useClass: JwtGuard }, ...providers],
  })(AppModule);
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  if (middleware) app.use(helmet(), compression(), cookieParser());
  return app.useGlobalPipes(new ValidationPipe({ whitelist: true, transform: true }));
}

// Importing it turns on Node's async hooks, which slow every promise of the process.
async function clsModule() {
  const { ClsModule } = await import('nestjs-cls');
  return ClsModule.forRoot({ middleware: { mount: true } });
}
