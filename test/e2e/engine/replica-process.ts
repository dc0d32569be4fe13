// A replica in a process of its own: `node replica-process.js <database url> <start | run id>`.
import { DataSource } from 'typeorm';
import { Engine } from '../../../lib/engine/index.js';
import { Database } from '../../../src/storage/index.js';
import { SqlRunStore } from '../../../src/storage/runs/index.js';
import { connectionOptions } from '../../support/database.js';

const [url, task] = process.argv.slice(2);
const say = (line) => process.stdout.write(`${line}\n`);

const dataSource = await new DataSource(connectionOptions(url)).initialize();
const database = new Database(dataSource);
const engine = new Engine(new SqlRunStore(database), {
  lease: 1000,
  concurrency: 4,
  worker: true,
  valueBytes: 1000,
  publicMessage: () => undefined,
  log: console.error,
});
engine.define({
  name: 'job',
  version: 1,
  async execute(wf) {
    await wf.step('first', () => say('first'));
    await wf.step('second', async () => {
      say(`second ${wf.runId}`);
      if (task === 'start') await new Promise(() => {});
    });
    await wf.step('third', () => say('third'));
  },
});
engine.startWorker();

if (task === 'start') {
  await engine.start({ workflow: 'job', input: 1, principal: { id: 'a', roles: [], scopes: [] } });
} else {
  say((await engine.settled(task!, { timeout: 3_600_000 })).status);
  await engine.stop({ grace: 3_600_000 });
  await database.close();
  await dataSource.destroy();
}
