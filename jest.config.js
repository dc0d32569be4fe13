export default {
  testEnvironment: 'node',
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.spec.ts'],
  testTimeout: 30_000,
  setupFiles: ['reflect-metadata'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    // Fastify's middleware plugin requires an ESM-only copy, which jest cannot load before Node 24.
    '^path-to-regexp$': '<rootDir>/node_modules/path-to-regexp',
    '^nest-durable-mcp$': '<rootDir>/src/index.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  transform: { '\\.ts$': ['ts-jest', { useESM: true }] },
};
