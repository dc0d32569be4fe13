import { join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { createEffectsTable, readEffects } from '../crash/harness/effects.js';
import { Replica } from '../crash/harness/replica.js';
import { startFixture } from '../support/build-fixture.js';
import { createDatabase } from '../support/database.js';
import { usePreviousRelease } from './previous-release.js';

/** One database for a group of tests, on which replicas of either release can boot. */
export function useFleet() {
  const folders = usePreviousRelease();
  const replicas: Replica[] = [];
  let database, connection;

  beforeAll(async () => {
    database = await createDatabase();
    connection = await createEffectsTable(database.url);
  });
  afterAll(async () => {
    await Promise.all(replicas.map((replica) => replica.kill()));
    await connection?.destroy();
    await database?.drop();
  });

  return {
    /** Starts a process, and gives the function that boots its app. Its effects bear `release`. */
    async load(release: 'previous' | 'current') {
      const program = join(folders[release], 'fixtures/upgrade/replica.js');
      const replica = new Replica(await startFixture(program));
      replicas.push(replica);
      return async () => {
        const { url } = database;
        const workflows = { lease: '3s' };
        await replica.boot({ name: release, url, outsideUrl: url, holds: true, workflows });
        return replica;
      };
    },

    query: (sql: string) => connection.query(sql),

    /** The committed effects of the run with this tag, or of all runs, oldest first. */
    effects: async (tag?: string) =>
      (await readEffects([connection])).filter((effect) => !tag || effect.tag === tag),
  };
}
