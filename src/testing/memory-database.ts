import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type { TypeOrmModuleOptions } from '@nestjs/typeorm';

const DRIVERS = ['better-sqlite3', 'libsql'];

type Driver = new (...args: unknown[]) => object;

/**
 * TypeORM options for an empty SQLite database in memory, with a table for each entity that the
 * app's modules register. Needs the package `better-sqlite3` or `libsql`.
 *
 * @example
 * ```ts
 * Test.createTestingModule({ imports: [TypeOrmModule.forRoot(memoryDatabase()), OrdersModule] });
 * ```
 */
export function memoryDatabase(): TypeOrmModuleOptions {
  return {
    type: 'better-sqlite3',
    driver: loadDriver(),
    database: ':memory:',
    autoLoadEntities: true,
    synchronize: true,
    retryAttempts: 0,
  };
}

function loadDriver(): unknown {
  const load = createRequire(resolve('package.json'));
  const isInstalled = (name: string) => {
    try {
      return Boolean(load.resolve(name));
    } catch {
      return false;
    }
  };
  const name = DRIVERS.find(isInstalled);
  if (name) return callable(load(name) as Driver);
  throw new Error(
    `memoryDatabase() needs ${DRIVERS.join(' or ')}, and found neither from ${process.cwd()}. Run: npm install --save-dev libsql`,
  );
}

// TypeORM 0.3.20 calls its driver without `new`, and later versions with it.
function callable(Database: Driver): unknown {
  return function (...args: unknown[]) {
    return new Database(...args);
  };
}
