import {
  type ConfigurableModuleAsyncOptions,
  ConfigurableModuleBuilder,
  type DynamicModule,
  Module,
  type Provider,
} from '@nestjs/common';
import { Catalog } from '../catalog/catalog.js';
import { Registrar } from '../catalog/registrar.js';
import { Sources } from '../catalog/sources.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { RemoteTools } from './remote-tools.js';
import { Remote } from './remote.js';
import type { McpRemotesOptions } from './remotes-options.js';
import {
  accessFaults,
  asyncOptionsRule,
  bootError,
  optionsRule,
  refuseFaults,
} from './remotes-rules.js';
import { RemotesLifecycle } from './remotes.lifecycle.js';
import { loadSdk } from './sdk.js';

/** The options of `McpRemotesModule.forRootAsync`. */
export type McpRemotesAsyncOptions = ConfigurableModuleAsyncOptions<
  McpRemotesOptions,
  'createMcpRemotesOptions'
>;

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } =
  new ConfigurableModuleBuilder<McpRemotesOptions>({ moduleName: 'McpRemotes' })
    .setClassMethodName('forRoot')
    .setFactoryMethodName('createMcpRemotesOptions')
    .build();

/**
 * Makes the tools of other MCP servers tools of this app, for its workflows and agents to call.
 * Needs the package `@modelcontextprotocol/client`.
 *
 * @example
 * ```ts
 * McpRemotesModule.forRoot({
 *   servers: { supplier: { url: 'https://supplier.example/mcp', roles: ['buyer'] } },
 * });
 * ```
 */
@Module({})
export class McpRemotesModule {
  static forRoot(options: McpRemotesOptions): DynamicModule {
    refuseFaults(optionsRule(options, ''));
    return assemble(ConfigurableModuleClass.forRoot(options));
  }

  static forRootAsync(options: McpRemotesAsyncOptions): DynamicModule {
    refuseFaults(asyncOptionsRule(options, ''));
    return assemble(ConfigurableModuleClass.forRootAsync(options));
  }
}

function assemble(base: DynamicModule): DynamicModule {
  const optional = [SETTINGS, Registrar, Catalog, Sources];
  const lifecycle: Provider = {
    provide: RemotesLifecycle,
    inject: [MODULE_OPTIONS_TOKEN, ...optional.map((token) => ({ token, optional: true }))],
    useFactory: createLifecycle,
  };
  return { ...base, module: McpRemotesModule, providers: [...(base.providers ?? []), lifecycle] };
}

async function createLifecycle(
  options: McpRemotesOptions,
  core?: Settings,
  registrar?: Registrar,
  catalog?: Catalog,
  sources?: Sources,
): Promise<RemotesLifecycle> {
  refuseFaults(optionsRule(options, ''));
  if (!core || !registrar || !catalog || !sources)
    throw bootError('import McpModule.forRoot() as well.');
  const sdk = await loadSdk();
  const identity = { name: core.name, version: core.version };
  const remotes = Object.entries(options.servers).map(([name, server]) => {
    const tools = new RemoteTools(name, server, registrar, catalog);
    return new Remote(name, { server, sdk, identity }, tools);
  });
  const taken = remotes.filter(({ name }) => sources.all().some((other) => other.name === name));
  refuseFaults(taken.map(({ name }) => `there are two servers named '${name}'. Rename one.`));
  for (const remote of remotes) sources.add(remote);
  return new RemotesLifecycle(remotes, accessFaults(options, core));
}
