export const MAIN = `import { NestFactory } from '@nestjs/core';
import { AppModule } from './app.module';

void NestFactory.create(AppModule);
`;

/** The source of a module with some metadata. */
export const moduleWith = (metadata: string, name = 'AppModule') =>
  `import { Module } from '@nestjs/common';

@Module(${metadata})
export class ${name} {}
`;

/** The least that an app has. */
export const APP = {
  'package.json': JSON.stringify({ name: '@acme/shop' }),
  'nest-cli.json': JSON.stringify({ sourceRoot: 'src' }),
  'src/main.ts': MAIN,
  'src/app.module.ts': moduleWith('{ imports: [] }'),
};
