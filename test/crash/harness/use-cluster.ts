import { afterAll, beforeAll, describe } from '@jest/globals';
import { BUILD_TIMEOUT } from '../../support/build-fixture.js';
import { Cluster, hasReplicas } from './cluster.js';

/** Long enough for a hook or a test that boots several processes on a busy machine. */
export const SCENARIO_TIMEOUT = 120_000;

/** A group of tests that need a database server. */
export const describeOnServer = hasReplicas ? describe : describe.skip;

/** Opens a cluster before a group of tests, with `processes` loading, and ends all of it after. */
export function useCluster({ processes = 1, entry }: any = {}) {
  const cluster = new Cluster(entry);
  beforeAll(async () => {
    await cluster.open();
    cluster.preload(processes);
  }, BUILD_TIMEOUT);
  afterAll(() => cluster.close());
  return cluster;
}
