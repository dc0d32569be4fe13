import { type DynamicModule, Inject, Module, type NestModule } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { type AsyncOptions, routeControllers } from '../../extension/index.js';
import { GrantUrls } from './grant-urls.js';
import { GrantEraser } from './grant.eraser.js';
import { GrantIssuer } from './grant.issuer.js';
import { GrantPruner } from './grant.pruner.js';
import { GrantRevoker } from './grant.revoker.js';
import { GrantStore } from './grant.store.js';
import { GrantWatcher } from './grant.watcher.js';
import { GrantorAuthenticator } from './grantor.authenticator.js';
import {
  GRANTS_SETTINGS,
  grantsModule,
  type McpGrantsOptions,
  resolveGrantsSettings,
} from './grants-options.js';
import { GrantsLifecycle } from './grants.lifecycle.js';
import { GrantsService } from './grants.service.js';
import { OAUTH_PART } from './oauth/oauth.providers.js';
import { OperatorGrantsService } from './operator-grants.service.js';
import { PAGES_PART } from './pages/pages.providers.js';
import { TagLister } from './tag.lister.js';
import { TokenChecker } from './token.checker.js';

/** The options of `McpGrantsModule.forRootAsync`. */
export type McpGrantsAsyncOptions = AsyncOptions<McpGrantsOptions, 'McpGrants'>;

const PARTS = [OAUTH_PART, PAGES_PART];

/**
 * Lets a person connect an agent, limit it and cut it off, in an app whose only sign-in is its own.
 * `McpModule` needs `auth.restore` and `auth.tenant` for it. It is global: import it once.
 *
 * @example
 * ```ts
 * McpGrantsModule.forRoot({ publicUrl: 'https://shop.example', loginUrl: '/login' });
 * ```
 */
@Module({})
export class McpGrantsModule implements NestModule {
  @Inject(ModuleRef) private readonly moduleRef!: ModuleRef;

  static forRoot(options: McpGrantsOptions): DynamicModule {
    return grantsModule.forRoot(options, assemble());
  }

  static forRootAsync(options: McpGrantsAsyncOptions): DynamicModule {
    return grantsModule.forRootAsync(options, assemble());
  }

  /** Called by Nest once the global prefix is known, and before any route is registered. */
  async configure(): Promise<void> {
    for (const type of PARTS.flatMap(({ mounted }) => mounted))
      await this.moduleRef.get(type).mount();
  }
}

function assemble(): DynamicModule {
  const controllers = PARTS.flatMap((part) => Object.entries(part.controllers()));
  const settings = grantsModule.settings(GRANTS_SETTINGS, (options, core) => {
    routeControllers(core, controllers);
    return resolveGrantsSettings(options, core);
  });
  return {
    module: McpGrantsModule,
    global: true,
    controllers: controllers.map(([, controller]) => controller),
    providers: [
      settings,
      GrantStore,
      GrantIssuer,
      GrantRevoker,
      GrantPruner,
      GrantEraser,
      GrantWatcher,
      GrantsLifecycle,
      TokenChecker,
      GrantsService,
      OperatorGrantsService,
      GrantUrls,
      GrantorAuthenticator,
      TagLister,
      ...PARTS.flatMap(({ providers }) => providers),
    ],
    exports: [GrantsService],
  };
}
