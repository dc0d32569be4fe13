import {
  type ConfigurableModuleAsyncOptions,
  ConfigurableModuleBuilder,
  type DynamicModule,
  type InjectionToken,
  type Provider,
} from '@nestjs/common';
import { McpConfigurationError } from './configuration-error.js';
import * as is from './rules.js';
import { SETTINGS, type Settings } from './settings.js';

const asyncRule = is.shape({
  imports: is.anything,
  inject: is.anything,
  useFactory: is.callback,
  useClass: is.callback,
  useExisting: is.anything,
  provideInjectionTokensFrom: is.anything,
});

/** The options of an optional module's `forRootAsync`. */
export type AsyncOptions<Options, Name extends string> = ConfigurableModuleAsyncOptions<
  Options,
  `create${Name}Options`
>;

/** What every optional module does with its options. `name` is its class's, less `Module`. */
export class OptionalModule<Options, Name extends string> {
  private readonly host;

  constructor(private readonly name: Name) {
    this.host = new ConfigurableModuleBuilder<Options>({ moduleName: name })
      .setFactoryMethodName(`create${name}Options`)
      .build();
  }

  /** Fails the boot if there are any faults. */
  refuse(faults: string[]): void {
    if (faults.length > 0)
      throw new McpConfigurationError(faults.map((fault) => `${this.name}Module: ${fault}`));
  }

  /** Provides what `resolve` makes of the options. */
  settings(
    token: InjectionToken,
    resolve: (options: Options, core: Settings) => unknown,
  ): Provider {
    return {
      provide: token,
      inject: [this.host.MODULE_OPTIONS_TOKEN, { token: SETTINGS, optional: true }],
      useFactory: (options: Options, core?: Settings) =>
        core ? resolve(options, core) : this.refuse(['import McpModule.forRoot() as well.']),
    };
  }

  forRoot(options: Options, module: DynamicModule): DynamicModule {
    return merge(this.host.ConfigurableModuleClass.register(options as Options & object), module);
  }

  forRootAsync(options: AsyncOptions<Options, Name>, module: DynamicModule): DynamicModule {
    this.refuse(asyncRule(options, ''));
    return merge(this.host.ConfigurableModuleClass.registerAsync(options), module);
  }
}

function merge(base: DynamicModule, module: DynamicModule): DynamicModule {
  return {
    ...base,
    ...module,
    providers: [...(base.providers ?? []), ...(module.providers ?? [])],
  };
}
