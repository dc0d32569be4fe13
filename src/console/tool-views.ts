import { Inject, Injectable } from '@nestjs/common';
import { GUARDS_METADATA } from '@nestjs/common/constants.js';
import { ApplicationConfig } from '@nestjs/core';
import { type CatalogTool, startsRun } from '../catalog/catalog-tool.js';
import { Catalog } from '../catalog/catalog.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import type { ToolView } from './api.js';

/** Describes the catalog, with who may call what. */
@Injectable()
export class ToolViews {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly catalog: Catalog,
    private readonly config: ApplicationConfig,
  ) {}

  all(): ToolView[] {
    return this.catalog.all().map((tool) => {
      const { approval, task: _task, ...info } = tool.info;
      return {
        ...info,
        startsRun: startsRun(tool),
        guards: this.guardsOf(tool),
        hasPolicy: this.settings.authorize !== undefined,
        approverRoles: approval?.roles,
        confirm: tool.options.confirm ? true : undefined,
      };
    });
  }

  private guardsOf({ target }: CatalogTool): string[] {
    const { config } = this;
    const { globalGuards, listGuards = [] } = this.settings.auth;
    const on = (owner: object): object[] => Reflect.getMetadata(GUARDS_METADATA, owner) ?? [];
    const scoped = config.getGlobalRequestGuards().flatMap(({ metatype }) => metatype ?? []);
    const global = globalGuards === false ? [] : [...config.getGlobalGuards(), ...scoped];
    const guards = [...global, ...listGuards, ...on(target.type), ...on(target.handler)];
    return [...new Set(guards.map(nameOf))];
  }
}

function nameOf(guard: object): string {
  const { name } = typeof guard === 'function' ? guard : (guard.constructor ?? Object);
  return name && name !== 'Object' ? name : 'unnamed guard';
}
