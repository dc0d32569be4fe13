import type { Provider } from '@nestjs/common';
import { Engine } from '../../lib/engine/index.js';
import { logError } from '../calls/failure.js';
import { clientError } from '../calls/host/explain-error.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import { Database } from '../storage/index.js';
import { SqlRunStore } from '../storage/runs/index.js';

/** The engine, on the app's database. */
export const engineProvider: Provider = {
  provide: Engine,
  inject: [SETTINGS, Database],
  useFactory: ({ workflows, limits, enabled }: Settings, database: Database) =>
    new Engine(new SqlRunStore(database), {
      lease: workflows.lease,
      concurrency: workflows.concurrency,
      worker: enabled,
      valueBytes: 2 * Math.max(limits.argumentBytes, limits.resultBytes),
      publicMessage: (error) => clientError(error)?.message,
      log: logError,
    }),
};
