// For `npm run test:upgrade`. These files do not end in .spec.ts, so no other run of jest takes them.
import base from '../../jest.config.js';

// Two processes cannot share SQLite.
process.env.TEST_DATABASE_URL ??= 'postgres://postgres@127.0.0.1:5432/postgres';

export default {
  ...base,
  rootDir: '../..',
  roots: ['<rootDir>/test/upgrade'],
  testMatch: ['**/*.upgrade.ts'],
  testTimeout: 120_000,
};
