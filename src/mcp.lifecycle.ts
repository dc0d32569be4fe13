import {
  type BeforeApplicationShutdown,
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
  type OnModuleInit,
} from '@nestjs/common';
import { Engine } from '../lib/engine/index.js';
import { Contexts } from './calls/call-context.js';
import { Enhancers } from './calls/host/enhancers.js';
import type { CatalogTool } from './catalog/catalog-tool.js';
import { Catalog } from './catalog/catalog.js';
import { Contents } from './catalog/contents.js';
import { ToolExplorer } from './catalog/tool.explorer.js';
import { McpConfigurationError } from './options/configuration-error.js';
import { isInspecting } from './options/inspection.js';
import { SETTINGS, type Settings } from './options/settings.js';
import { Adapters } from './protocol/adapters.js';
import { BootReport } from './protocol/http/boot-report.js';
import { Database } from './storage/index.js';
import { Definitions } from './workflows/definitions.js';
import { WorkflowFiles } from './workflows/files/workflow-files.js';
import { Retention } from './workflows/retention.js';

/** Starts and stops the module's parts in order. */
@Injectable()
export class McpLifecycle
  implements OnModuleInit, OnApplicationBootstrap, OnModuleDestroy, BeforeApplicationShutdown
{
  private readonly checks: (() => Promise<string[]>)[] = [];

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly explorer: ToolExplorer,
    private readonly catalog: Catalog,
    private readonly enhancers: Enhancers,
    private readonly contexts: Contexts,
    private readonly definitions: Definitions,
    private readonly report: BootReport,
    private readonly adapters: Adapters,
    private readonly contents: Contents,
    private readonly database: Database,
    private readonly engine: Engine,
    private readonly retention: Retention,
    private readonly files: WorkflowFiles,
  ) {}

  /** Has an optional module give its faults once all tools are known, before the worker starts. */
  addCheck(check: () => Promise<string[]>): void {
    this.checks.push(check);
  }

  async onModuleInit(): Promise<void> {
    const problems = [...this.settings.problems, ...this.explorer.explore()];
    await this.files.load();
    problems.push(...this.definitions.problems(), ...(await this.enhancerProblems()));
    // Faults in files alone wait for the bootstrap, which finds the rest of them.
    if (problems.length > 0)
      throw new McpConfigurationError([...problems, ...this.files.problems()]);
    await this.database.open();
    this.definitions.follow();
  }

  async onApplicationBootstrap(): Promise<void> {
    this.files.check();
    const problems = [...this.files.problems()];
    for (const check of this.checks) problems.push(...(await check()));
    if (problems.length > 0) throw new McpConfigurationError(problems);
    if (isInspecting()) return;
    this.engine.startWorker();
    if (this.settings.workflows.worker) this.retention.start();
    this.report.write();
  }

  async onModuleDestroy(): Promise<void> {
    const grace = this.settings.workflows.shutdownTimeout;
    await Promise.all([this.engine.stop({ grace }), this.retention.stop()]);
    await this.adapters.close();
  }

  beforeApplicationShutdown(): Promise<void> {
    return this.database.close();
  }

  private async enhancerProblems(): Promise<string[]> {
    const faultOf = (origin: string, resolving: Promise<unknown>) =>
      resolving.then(
        () => [],
        (error: Error) => [`${origin}: ${error.message}`],
      );
    const own = await faultOf('McpModule', this.enhancers.ofModule());
    if (own.length > 0) return own;
    const faults = [...this.catalog.all(), ...this.contents.all()].map((tool) =>
      faultOf(tool.origin, this.resolve(tool)),
    );
    return (await Promise.all(faults)).flat();
  }

  private async resolve(tool: CatalogTool): Promise<void> {
    const { connection } = tool.options;
    if (connection !== undefined) this.contexts.connection(connection);
    await this.enhancers.ofTool(tool);
  }
}
