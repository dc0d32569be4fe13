// Claims runs as a worker does, with nothing else going on in the process.
import { randomUUID } from 'node:crypto';
import { DataSource } from 'typeorm';
import { Database } from '../../../dist/esm/src/storage/index.js';
import { SqlRunStore } from '../../../dist/esm/src/storage/runs/index.js';
import { serve } from './child.js';
import { drive, expectEqual } from './drive.js';

const source = await new DataSource({ type: 'postgres', url: process.argv[2] }).initialize();
const database = new Database(source);
await database.open();
const store = new SqlRunStore(database);
const workflows = [{ name: 'wf_count', version: 1 }];

serve({
  claims: (count) =>
    drive({ count }, async () => {
      const lease = { token: randomUUID(), duration: 3_600_000 };
      expectEqual((await store.claim({ workflows, limit: 1, lease })).length, 1);
    }),
});
