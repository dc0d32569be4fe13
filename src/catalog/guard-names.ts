import { GUARDS_METADATA } from '@nestjs/common/constants.js';
import type { ApplicationConfig } from '@nestjs/core';
import type { AuthOptions } from '../options/auth-options.js';
import type { CatalogTool } from './catalog-tool.js';

// Nest's `mixin` gives a class a new random name at each boot.
const MIXIN_NAME = /^[0-9a-f]{21}$/;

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
  if (name && name !== 'Object' && !MIXIN_NAME.test(name)) return name;
  const instance: unknown = typeof guard === 'function' ? guard.prototype : guard;
  const isPassports = ['logIn', 'handleRequest'].every((method) => method in Object(instance));
  return isPassports ? 'AuthGuard' : 'unnamed guard';
}
