import { availableParallelism } from 'node:os';
import { installApart } from './scripts/install.js';

// The project's own AI SDK is version 6, since 7 asks for Node 22.
const usesAi7 = process.env.TEST_AI_SDK === '7';
if (usesAi7) installApart('test/ai7');

export default {
  testEnvironment: '<rootDir>/test/support/environment.js',
  roots: ['<rootDir>/test', '<rootDir>/sample-app/test'],
  testMatch: ['**/*.spec.ts'],
  testTimeout: 30_000,
  // Much of a test is waiting for a server, so even two cores serve two workers.
  maxWorkers: Math.max(2, Math.min(availableParallelism() - 1, 6)),
  workerIdleMemoryLimit: '1500MB',
  setupFiles: ['reflect-metadata'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    ...(usesAi7 && {
      '^(ai|@ai-sdk/openai-compatible)$': '<rootDir>/test/ai7/node_modules/$1/dist/index.js',
      '^ai/test$': '<rootDir>/test/ai7/node_modules/ai/dist/test/index.js',
    }),
    // Fastify's middleware plugin requires an ESM-only copy, which jest cannot load before Node 24.
    '^path-to-regexp$': '<rootDir>/node_modules/path-to-regexp',
    '^nest-durable-mcp$': '<rootDir>/src/index.ts',
    '^nest-durable-mcp/(agents|bullmq|grants)$': '<rootDir>/src/features/$1/index.ts',
    '^nest-durable-mcp/(\\w+)$': '<rootDir>/src/$1/index.ts',
    '/(console|grants)-assets\\.js$': '<rootDir>/dist/esm/src/features/$1/$1-assets.js',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  transform: { '\\.ts$': '<rootDir>/test/support/transformer.js' },
};
