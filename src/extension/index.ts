// All that a feature may use of the core, beside `storage.ts`.

// Options, boot and health
export { BootCheckRegistry } from './boot-check.registry.js';
export { StatusFacade } from './status.facade.js';
export type { Trouble } from '../storage/runs/index.js';
export { HealthCheckRegistry } from '../workflows/health/health-check.registry.js';
export { logError } from '../host/log.js';
export { type ProvidedClass, ProviderExplorer } from '../host/provider.explorer.js';
export { injectsRequest } from '../host/target.js';
export { McpConfigurationError } from '../options/configuration-error.js';
export { askFor } from '../options/identity-decisions.js';
export { importPeers, refuseOldPeer } from '../options/import-peers.js';
export { isInspecting } from '../options/inspection.js';
export { timeoutRule } from '../options/option-rules.js';
export { type AsyncOptions, OptionalModule } from '../options/optional-module.js';
export * as is from '../options/rules.js';
export { isRecord } from '../options/rules.js';
export { SETTINGS, type Settings } from '../options/settings.js';

// Callers, and the audit log
export {
  type AuditEntry,
  type AuditFilter,
  type AuditKind,
  AuditLog,
  type AuditOutcome,
  type AuditPage,
  type AuditRecord,
} from '../audit/index.js';
export { type Eraser, EraserRegistry } from '../workflows/privacy/eraser.registry.js';
export { missingAccess } from '../auth/access.js';
export { isActingUnderGrant } from '../auth/acting-grant.js';
export type { Caller } from '../auth/caller.js';
export type { GrantExchange, GrantTokens } from '../auth/grant-exchange.js';
export { GrantDirectory, type ListedGrant, type TenantGrants } from './grant.directory.js';
export { GrantRegistry } from '../auth/grant.registry.js';
export { isPerson, underGrant } from '../auth/principal.js';
export { mandateKey } from '../auth/mandate.js';
export { refuseAnonymous, requireAccess } from '../calls/stages/access.checker.js';
export { beyondMandate, requireMandate } from '../calls/stages/mandate.js';
export { requirePrincipal } from '../workflows/http-errors.js';

// Tools
export { ToolFacade } from './tool.facade.js';
export { AccessForecaster, type Rights } from '../calls/access.forecaster.js';
export type { CheckedCall } from '../calls/call.js';
export { Refusal, refuseProblems } from '../calls/refusal.js';
export { textOf } from '../calls/results/reply.js';
export { activeCarrier, markAnsweredWithError, markFailed, traced } from '../calls/tracing.js';
export { RESULT_READ } from '../calls/results/stored/stored-result.js';
export { ToolResult } from '../calls/results/tool-result.js';
export {
  type CatalogTool,
  isCapability,
  isRepeatable,
  startsRun,
} from '../catalog/catalog-tool.js';
export { describeTool } from '../catalog/discovery/build-tool.js';
export { snakeCase } from '../catalog/discovery/snake-case.js';
export { OPTION_RULES } from '../catalog/discovery/tool-rules.js';
export { propertiesOf } from '../catalog/parameters/parameter.js';
export { type Change, ChangeFeed } from '../catalog/registry/change.feed.js';
export {
  type Source,
  SourceRegistry,
  sourceToolName,
} from '../catalog/registry/source.registry.js';
export { inputSchemaOf, type Registration } from '../catalog/registry/tool.registrar.js';
export { ToolRegistry } from '../catalog/registry/tool.registry.js';
export type { ToolContext } from '../catalog/tool-context.js';
export type { ToolDefinition, ToolOptions, WorkflowOptions } from '../catalog/tool-options.js';

// Runs and approvals
export { RunFacade } from './run.facade.js';
export {
  type Booking,
  type Broker,
  type BrokerClient,
  EngineError,
  type FollowOptions,
  hasEnded,
  type HostStepContext,
  type InboxPosition,
  isRunId,
  pauseAfter,
  Poller,
  type RetryOptions,
  type RunFailure,
  type RunNotice,
  type RunSnapshot,
  type RunStatus,
  type Ticket,
  type Usage,
} from '../../lib/engine/index.js';
export type { Approval } from '../workflows/approvals/approval.js';
export { DECIDE } from '../workflows/approvals/approval.feed.js';
export { ApprovalLinker } from '../workflows/approvals/approval.linker.js';
export { ApprovalReader } from '../workflows/approvals/approval.reader.js';
export { DecisionService } from '../workflows/approvals/decision.service.js';
export { InboxReader } from '../workflows/approvals/inbox.reader.js';
export { GraphService } from '../workflows/declarative/graph.service.js';
export type { RunPass } from '../workflows/execution/create-context.js';
export { type Run, type RunStep } from '../workflows/runs/run.js';
export { onStepChange } from '../workflows/runs/step-changes.js';
export type { WorkflowContext } from '../workflows/workflow-context.js';
export type { StartOptions } from '../workflows/workflows.service.js';

// Pages and routes for people
export { mountPage } from './pages/mount-page.js';
export { routeControllers } from './pages/route-controllers.js';
export { idOf } from './pages/route-id.js';
export { RateCounter } from '../calls/stages/rate-counter.js';
export { mountFirst } from '../host/http/mount-first.js';
export { overridePreflights } from '../host/http/override-preflights.js';
export { holdJson, type PlatformResponse, Responder } from '../host/http/responder.js';
export { HiddenFromSwagger, Reply } from '../host/http/route-decorators.js';
export { RouteLocator } from '../host/route.locator.js';
export type { Guard, HttpRequest, PrincipalInput } from '../options/auth-options.js';
export { ChallengeService } from '../protocol/http/challenge.service.js';
export { isCrossSite } from '../protocol/http/origins.js';
export { PersonAuthenticator } from '../protocol/http/person.authenticator.js';
