import { GUARDS_METADATA } from '@nestjs/common/constants.js';
import type { ApplicationConfig } from '@nestjs/core';
import type { AuthOptions } from '../options/auth-options.js';
import type { CatalogTool } from './catalog-tool.js';

/** The names of the guards that run for each call to a tool, in order. */
export function guardNames(
  { target }: CatalogTool,
  config: ApplicationConfig,
  { globalGuards, listGuards = [] }: AuthOptions,
): string[] {
  const on = (owner: object): object[] => Reflect.getMetadata(GUARDS_METADATA, owner) ?? [];
  const scoped = config.getGlobalRequestGuards().flatMap(({ metatype }) => metatype ?? []);
  const global = globalGuards === false ? [] : [...config.getGlobalGuards(), ...scoped];
  const guards = [...global, ...listGuards, ...on(target.type), ...on(target.handler)];
  return [...new Set(guards.map(nameOf))];
}

function nameOf(guard: object): string {
  const { name } = typeof guard === 'function' ? guard : (guard.constructor ?? Object);
  return name && name !== 'Object' ? name : 'unnamed guard';
}
