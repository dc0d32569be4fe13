import { afterEach, beforeEach } from '@jest/globals';
import { DataSource } from 'typeorm';
import { Database } from '../../../src/storage/index.js';
import { createDatabase } from '../../support/database.js';

/** Gives each test an empty database, and closes the connections that the test made to it. */
export function useStorage() {
  let created;
  let sources: DataSource[] = [];

  beforeEach(async () => {
    created = await createDatabase();
  });

  afterEach(async () => {
    for (const source of sources) if (source.isInitialized) await source.destroy();
    sources = [];
    await created.drop();
  });

  async function connect(options = {}) {
    const source = await new DataSource({ ...created.options, ...options }).initialize();
    sources.push(source);
    return source;
  }

  async function open(options = {}, sourceOptions = {}) {
    const database = new Database(await connect(sourceOptions), options);
    await database.open();
    return database;
  }

  return { connect, open, url: () => created.url };
}

/** Collects the statements that a connection sends from now on. */
export function watchStatements(dataSource) {
  const statements: { query: string; parameters: unknown[] }[] = [];
  dataSource.logger.logQuery = (query, parameters) => statements.push({ query, parameters });
  return statements;
}
