import { Controller, Module, UseGuards } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Payload } from '@nestjs/microservices';
import rekog from '@rekog/mcp-nest';
import { z } from 'zod';
import { addMethod, JwtGuard, quote, toolNames } from './shop.js';

const { McpController, McpHttpControllerFor, McpStrategy, StreamableHttpTransport, Tool } = rekog;

/**
 * The shop on @rekog/mcp-nest: stateless, with JSON replies, no logging and the guard run once. It
 * takes no DTO class, so the same rules are a Zod schema or, with `schema: 'json'`, a JSON Schema.
 */
export async function create({ tools, schema = 'zod' }) {
  const rules = z.object({
    sku: z.string().max(32),
    quantity: z.int().min(1).max(1_000_000),
    note: z.string().optional(),
  });
  const parameters = schema === 'zod' ? rules : structuredClone(z.toJSONSchema(rules));
  const annotations = { readOnlyHint: true };
  class QuoteTools {}
  for (const name of toolNames(tools)) {
    addMethod(QuoteTools, name, (input) => reply(quote(input)), {
      decorators: [Tool({ name, description: 'Price an order', parameters, annotations })],
      parameter: Payload(),
      parameterType: Object,
    });
  }
  McpController()(QuoteTools);

  const transport = new StreamableHttpTransport({ statefulMode: false, enableJsonResponse: true });
  class Endpoint extends McpHttpControllerFor(transport) {}
  Reflect.decorate([Controller('mcp'), UseGuards(JwtGuard)], Endpoint);

  class AppModule {}
  Module({ controllers: [Endpoint, QuoteTools] })(AppModule);
  const options = { name: 'shop', version: '1.0.0', transports: [transport], logging: false };
  const strategy = new McpStrategy(options);
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  strategy.setHttpAdapter(app.getHttpAdapter());
  app.connectMicroservice({ strategy });
  await app.startAllMicroservices();
  return app;
}

function reply(value) {
  return { content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value };
}
