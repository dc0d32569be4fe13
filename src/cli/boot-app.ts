import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { INestApplicationContext, LogLevel, Type } from '@nestjs/common';

type Exports = Record<string, unknown>;

/** The app's own copy of `@nestjs/core`. */
export type NestCore = typeof import('@nestjs/core');

interface BootOptions {
  /** The export that is the root module. */
  name?: string;
  logger?: LogLevel[];
  /** Called before any of the app's code is loaded. */
  prepare?: (nest: NestCore) => void;
}

/**
 * Boots the module that a compiled file exports, with no HTTP server. Nest is the app's own copy,
 * and the app imports its own copy of this package, so only tokens may be shared with either.
 */
export async function bootApp(
  file: string,
  { name, logger, prepare }: BootOptions,
): Promise<INestApplicationContext> {
  if (/\.[cm]?ts$/.test(file))
    throw new Error(`${file} is TypeScript. Build the app, and name the compiled module.`);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new Error(
      `There is no file ${file}. Name the compiled module, such as dist/app.module.js.`,
    );
  const nest = await explained(`@nestjs/core did not load for ${file}.`, () =>
    load<NestCore>(createRequire(file).resolve('@nestjs/core')),
  );
  prepare?.(nest);
  const exports = await explained(`${file} did not load.`, () => load<Exports>(file));
  const module = rootModule(file, exports, name);
  try {
    return await nest.NestFactory.createApplicationContext(module, { abortOnError: false, logger });
  } catch (error) {
    throw bootFailure(error);
  }
}

function bootFailure(cause: unknown): Error {
  // Its message is complete, and its stack holds none of the app's code.
  if (cause instanceof Error && cause.name === 'McpConfigurationError')
    return new Error(`The app did not boot. ${cause.message}`);
  return new Error(
    'The app did not boot. main.ts is not run: if it prepares something that the app needs, name a file that does the same and exports the root module.',
    { cause },
  );
}

/** A provider of `McpModule`, by a token that every copy of this package shares. */
export function providerOf<T>(app: INestApplicationContext, token: symbol): T {
  try {
    return app.get<T>(token, { strict: false });
  } catch {
    throw new Error('The app does not import McpModule.');
  }
}

function load<T>(file: string): Promise<T> {
  return import(pathToFileURL(file).href) as Promise<T>;
}

async function explained<T>(message: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw new Error(message, { cause });
  }
}

function rootModule(file: string, loaded: Exports, name?: string): Type {
  // The default export of a CommonJS file is its module.exports.
  const exports = {
    ...loaded,
    ...(typeof loaded.default === 'object' && loaded.default),
  } as Exports;
  const modules = Object.keys(exports).filter((key) => isModule(exports[key]));
  const only = new Set(modules.map((key) => exports[key])).size === 1 ? modules[0] : undefined;
  const chosen = name ?? ['AppModule', 'default'].find((key) => modules.includes(key)) ?? only;
  if (chosen !== undefined && modules.includes(chosen)) return exports[chosen] as Type;
  if (modules.length === 0)
    throw new Error(`${file} exports no Nest module. Name the root module's file, not main.js.`);
  throw new Error(`Name the root module with --export. ${file} has ${modules.join(', ')}.`);
}

function isModule(value: unknown): boolean {
  if (typeof value === 'object')
    return value !== null && 'module' in value && isModule(value.module);
  return (
    typeof value === 'function' &&
    ['imports', 'providers', 'controllers'].some((key) => Reflect.hasMetadata(key, value))
  );
}
