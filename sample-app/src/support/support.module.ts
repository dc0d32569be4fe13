import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { Logger, Module, type DynamicModule, type OnModuleInit } from '@nestjs/common';
import { McpAgentsModule } from 'nest-durable-mcp/agents';
import { SupportAgent } from './support.agent.js';
import { SupportController } from './support.controller.js';

@Module({})
class SupportOffModule implements OnModuleInit {
  onModuleInit(): void {
    new Logger('SupportModule').log(
      'The support agent is off. To turn it on, set MODEL_URL (an OpenAI-compatible API) and MODEL_NAME, and MODEL_API_KEY if it needs one.',
    );
  }
}

/** The support agent, when the environment names a model. */
@Module({})
export class SupportModule {
  static register(env: NodeJS.ProcessEnv): DynamicModule {
    const { MODEL_URL: baseURL, MODEL_NAME: name, MODEL_API_KEY: apiKey } = env;
    if (!baseURL || !name) return { module: SupportOffModule };
    if (!/^https?:\/\//i.test(baseURL) || !URL.canParse(baseURL)) {
      throw new Error('MODEL_URL must be an http or https URL, usually one that ends in /v1.');
    }
    const provider = createOpenAICompatible({ name: 'shop', baseURL, apiKey, includeUsage: true });
    return {
      module: SupportModule,
      imports: [McpAgentsModule.forRoot({ model: provider(name) })],
      controllers: [SupportController],
      providers: [SupportAgent],
    };
  }
}
