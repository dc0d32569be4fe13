import { Module } from '@nestjs/common';
import { TypeOrmModule, type TypeOrmModuleOptions } from '@nestjs/typeorm';
import libsql from 'libsql';
import { Seeder } from './seeder.js';

/** An SQLite file, or the database that `DATABASE_URL` names. */
@Module({
  imports: [
    TypeOrmModule.forRootAsync({
      useFactory: () => ({
        ...connection(process.env.DATABASE_URL || 'shop.sqlite'),
        autoLoadEntities: true,
        // A real app has migrations. The prefix keeps synchronize away from any other app's tables.
        synchronize: true,
        entityPrefix: 'shop_',
        retryAttempts: 1,
      }),
    }),
  ],
  providers: [Seeder],
})
export class DatabaseModule {}

function connection(url: string): TypeOrmModuleOptions {
  const scheme = /^([a-z][\w+]+):/.exec(url)?.[1];
  if (!scheme) return { type: 'better-sqlite3', driver: libsql, database: url, enableWAL: true };
  if (scheme === 'postgres' || scheme === 'postgresql') return { type: 'postgres', url };
  if (scheme === 'mysql' || scheme === 'mariadb') return { type: scheme, url };
  throw new Error(
    `DATABASE_URL must be a postgres, mysql or mariadb URL, or an SQLite file's path, not ${scheme}:`,
  );
}
