import {
  type ConfigurableModuleAsyncOptions,
  ConfigurableModuleBuilder,
  type DynamicModule,
  Module,
  type Provider,
} from '@nestjs/common';
import { SETTINGS, type Settings } from '../options/settings.js';
import { ArtifactStore, DeploymentStore, DraftStore } from '../storage/authoring/index.js';
import { Database } from '../storage/index.js';
import { Artifacts } from './artifacts.js';
import {
  asyncRule,
  AUTHORING_SETTINGS,
  type AuthoringSettings,
  type McpAuthoringOptions,
  refuseFaults,
  resolveOptions,
} from './authoring-options.js';
import { AuthoringLifecycle } from './authoring.lifecycle.js';
import { Capabilities } from './capabilities.js';
import { DeploymentRuns } from './deployment-runs.js';
import { Deployments } from './deployments.js';
import { Drafts } from './drafts.js';
import { Trials } from './trials.js';

/** The options of `McpAuthoringModule.forRootAsync`. */
export type McpAuthoringAsyncOptions = ConfigurableModuleAsyncOptions<
  McpAuthoringOptions,
  'createMcpAuthoringOptions'
>;

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } =
  new ConfigurableModuleBuilder<McpAuthoringOptions>({ moduleName: 'McpAuthoring' })
    .setClassMethodName('forRoot')
    .setFactoryMethodName('createMcpAuthoringOptions')
    .build();

const settings: Provider = {
  provide: AUTHORING_SETTINGS,
  inject: [MODULE_OPTIONS_TOKEN, { token: SETTINGS, optional: true }],
  useFactory(options: McpAuthoringOptions, core?: Settings) {
    if (!core) refuseFaults(['import McpModule.forRoot() as well.']);
    return resolveOptions(options, core!);
  },
};

const PROVIDERS = [
  settings,
  store(DraftStore, 'drafts'),
  store(ArtifactStore, 'artifacts'),
  store(DeploymentStore, 'deployments'),
  Capabilities,
  Trials,
  Drafts,
  Artifacts,
  Deployments,
  DeploymentRuns,
  AuthoringLifecycle,
];

/**
 * Lets agents write workflows over MCP: draft, repair, publish, deploy and run them. A deployment
 * has no more rights than whoever runs it.
 *
 * @example
 * ```ts
 * McpAuthoringModule.forRoot({ roles: ['builder'], runRoles: ['clerk'] });
 * ```
 */
@Module({})
export class McpAuthoringModule {
  static forRoot(options: McpAuthoringOptions): DynamicModule {
    return assemble(ConfigurableModuleClass.forRoot(options));
  }

  static forRootAsync(options: McpAuthoringAsyncOptions): DynamicModule {
    refuseFaults(asyncRule(options, ''));
    return assemble(ConfigurableModuleClass.forRootAsync(options));
  }
}

function assemble(base: DynamicModule): DynamicModule {
  const providers = [...(base.providers ?? []), ...PROVIDERS];
  return { ...base, module: McpAuthoringModule, providers };
}

function store(
  Store: new (database: Database, quota: number) => object,
  quota: keyof AuthoringSettings['quotas'],
): Provider {
  return {
    provide: Store,
    inject: [AUTHORING_SETTINGS, Database],
    useFactory: ({ quotas }: AuthoringSettings, database: Database) =>
      new Store(database, quotas[quota]),
  };
}
