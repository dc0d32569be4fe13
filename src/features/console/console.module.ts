import { type DynamicModule, Inject, Module, type NestModule } from '@nestjs/common';
import { type AsyncOptions, OptionalModule, routeControllers } from '../../extension/index.js';
import { createApprovalsController } from './approvals/approvals.controller.js';
import { ConsoleApprovalService } from './approvals/console-approval.service.js';
import { AuditExporter } from './audit/audit.exporter.js';
import { CONSOLE_OPTIONS, consoleFaults, type McpConsoleOptions } from './console-options.js';
import { ConsoleAuthenticator } from './http/console.authenticator.js';
import { createConsoleController } from './http/console.controller.js';
import { createOverviewController } from './http/overview.controller.js';
import { PageServer } from './http/page.server.js';
import { ConsoleRunService } from './runs/console-run.service.js';
import { SearchService } from './search.service.js';
import { StatusService } from './status/status.service.js';
import { ToolCatalogService } from './tools/tool-catalog.service.js';

/** The options of `McpConsoleModule.forRootAsync`. */
export type McpConsoleAsyncOptions = AsyncOptions<McpConsoleOptions, 'McpConsole'>;

const optional = new OptionalModule<McpConsoleOptions, 'McpConsole'>('McpConsole');

/**
 * Serves a web page at `<path>/console`, on which people decide approvals, follow runs and read the
 * audit log. `McpModule` needs `approvals.guards` and `auth.tenant` for it. Its
 * Content-Security-Policy allows only the page's own origin, and no framing.
 *
 * @example
 * ```ts
 * McpConsoleModule.forRoot({ roles: ['admin'] });
 * ```
 */
@Module({})
export class McpConsoleModule implements NestModule {
  @Inject(PageServer) private readonly site!: PageServer;

  static forRoot(options: McpConsoleOptions): DynamicModule {
    return optional.forRoot(options, parts());
  }

  static forRootAsync(options: McpConsoleAsyncOptions): DynamicModule {
    return optional.forRootAsync(options, parts());
  }

  /** Called by Nest once the global prefix is known, and before any route is registered. */
  configure(): void {
    this.site.mount();
  }
}

function parts(): DynamicModule {
  const controllers = [
    createConsoleController(),
    createApprovalsController(),
    createOverviewController(),
  ];
  const checkedOptions = optional.settings(CONSOLE_OPTIONS, (options, core) => {
    optional.refuse(consoleFaults(options, core));
    routeControllers(
      core,
      controllers.map((controller) => ['console/api', controller]),
    );
    return options;
  });
  return {
    module: McpConsoleModule,
    controllers,
    providers: [
      checkedOptions,
      optional.access(({ roles }) => ({ consoleRoles: roles })),
      PageServer,
      ConsoleAuthenticator,
      ConsoleApprovalService,
      ConsoleRunService,
      SearchService,
      AuditExporter,
      StatusService,
      ToolCatalogService,
    ],
  };
}
