import type { Provider } from '@nestjs/common';
import { getDataSourceToken } from '@nestjs/typeorm';
import type { DataSource } from 'typeorm';
import { Engine } from '../lib/engine/index.js';
import { AuditLog, AuditService } from './audit/index.js';
import { Authenticator } from './auth/authenticator.js';
import { Restorer } from './auth/restorer.js';
import { Contexts } from './calls/call-context.js';
import { Checks } from './calls/checks.js';
import { Deduplicator } from './calls/deduplicator.js';
import { Executor } from './calls/executor.js';
import { Guardrails } from './calls/guardrails.js';
import { Enhancers } from './calls/host/enhancers.js';
import { HostContainer } from './calls/host/host-container.js';
import { Invocations } from './calls/invocations.js';
import { Listing } from './calls/listing.js';
import { Pipeline } from './calls/pipeline.js';
import { RateLimits } from './calls/rate-limits.js';
import { Results } from './calls/results.js';
import { RUN_LAUNCHER } from './calls/run-launcher.js';
import { Catalog } from './catalog/catalog.js';
import { Changes } from './catalog/changes.js';
import { Contents } from './catalog/contents.js';
import { Inventory } from './catalog/inventory.js';
import { Registrar } from './catalog/registrar.js';
import { ResourcesService } from './catalog/resources.service.js';
import { RouteLocator } from './catalog/route-locator.js';
import { Sources } from './catalog/sources.js';
import { ToolExplorer } from './catalog/tool.explorer.js';
import { ToolRegistry } from './catalog/tool.registry.js';
import { McpLifecycle } from './mcp.lifecycle.js';
import { McpConfigurationError } from './options/configuration-error.js';
import { SETTINGS, type Settings } from './options/settings.js';
import { Adapters } from './protocol/adapters.js';
import { Admission } from './protocol/http/admission.js';
import { BootReport } from './protocol/http/boot-report.js';
import { Challenges } from './protocol/http/challenges.js';
import { Endpoint } from './protocol/http/endpoint.js';
import { PeopleGate } from './protocol/http/people-gate.js';
import { Methods } from './protocol/methods/methods.js';
import { StdioServer } from './protocol/stdio/stdio-server.js';
import { Database } from './storage/index.js';
import { ApprovalAsker } from './workflows/approvals/approval-asker.js';
import { ApprovalFeed } from './workflows/approvals/approval-feed.js';
import { ApprovalLinks } from './workflows/approvals/approval-links.js';
import { ApprovalsService } from './workflows/approvals/approvals.service.js';
import { Decisions } from './workflows/approvals/decisions.js';
import { Definitions } from './workflows/definitions.js';
import { engineProvider } from './workflows/engine.provider.js';
import { CallNames } from './workflows/graphs/call-names.js';
import { Graphs } from './workflows/graphs/graphs.js';
import { WorkflowFiles } from './workflows/files/workflow-files.js';
import { Launcher } from './workflows/launcher.js';
import { Retention } from './workflows/retention.js';
import { RunExecutor } from './workflows/run-executor.js';
import { RunPresenter } from './workflows/run-presenter.js';
import { RunTools } from './workflows/run.tools.js';
import { Runs } from './workflows/runs.js';
import { StepCalls } from './workflows/step-calls.js';
import { RunTasks } from './workflows/tasks/run-tasks.js';
import { WorkflowsService } from './workflows/workflows.service.js';

/** What the app may inject, and then what only the optional modules know the tokens of. */
export const EXPORTS = [
  ToolRegistry,
  ResourcesService,
  AuditService,
  WorkflowsService,
  ApprovalsService,
  Restorer,
  Catalog,
  Contents,
  Registrar,
  Sources,
  Checks,
  Listing,
  Pipeline,
  Launcher,
  Graphs,
  Engine,
  Enhancers,
  Results,
  Runs,
  AuditLog,
  RouteLocator,
  PeopleGate,
  Decisions,
  ApprovalLinks,
  Changes,
];

/** The module's parts, from the lowest layer up. */
export const PROVIDERS: Provider[] = [
  {
    provide: AuditLog,
    inject: [Database, SETTINGS],
    useFactory: (database: Database, { audit }: Settings) => new AuditLog(database, audit),
  },
  {
    provide: AuditService,
    inject: [AuditLog],
    useFactory: (log: AuditLog) => new AuditService(log),
  },
  Authenticator,
  Restorer,
  Changes,
  Contents,
  ResourcesService,
  Catalog,
  RouteLocator,
  ToolExplorer,
  Registrar,
  Sources,
  ToolRegistry,
  { provide: Symbol.for('nest-durable-mcp:inventory'), useClass: Inventory },
  HostContainer,
  Enhancers,
  Invocations,
  RateLimits,
  Guardrails,
  Contexts,
  Deduplicator,
  Checks,
  Results,
  Executor,
  Listing,
  Pipeline,
  engineProvider,
  Runs,
  ApprovalLinks,
  RunPresenter,
  StepCalls,
  ApprovalFeed,
  ApprovalAsker,
  Decisions,
  ApprovalsService,
  RunExecutor,
  Retention,
  WorkflowsService,
  CallNames,
  Graphs,
  Definitions,
  RunTools,
  RunTasks,
  WorkflowFiles,
  Launcher,
  { provide: RUN_LAUNCHER, useExisting: Launcher },
  Methods,
  Challenges,
  { provide: Symbol.for('nest-durable-mcp:stdio'), useClass: StdioServer },
  Adapters,
  Admission,
  PeopleGate,
  Endpoint,
  BootReport,
  McpLifecycle,
];

/** The module's tables on the app's connection of that name. */
export function databaseProvider(name?: string): Provider {
  return {
    provide: Database,
    inject: [SETTINGS, { token: getDataSourceToken(name), optional: true }],
    useFactory({ storage, problems }: Settings, dataSource?: DataSource) {
      if (dataSource) return new Database(dataSource, storage);
      const which = name ? `connection named '${name}'` : 'default connection';
      const fix = 'Import TypeOrmModule.forRoot(), or name your connection in dataSource.';
      throw new McpConfigurationError([...problems, `McpModule: TypeORM has no ${which}. ${fix}`]);
    },
  };
}
