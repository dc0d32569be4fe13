// DBOS at its fastest: workflows called directly rather than through a queue, steps registered
// once, plain JSON for values, and no tracing.
import { DBOS } from '@dbos-inc/dbos-sdk';
import { serve } from './child.js';
import { drive, expectEqual } from './drive.js';

const [systemDatabaseUrl, poolSize] = process.argv.slice(2);

const next = DBOS.registerStep(async (total) => total + 1, { name: 'next' });
const count = DBOS.registerWorkflow(
  async ({ from, steps }) => {
    let total = from;
    for (let n = 0; n < steps; n++) total = await next(total);
    return total;
  },
  { name: 'count' },
);

DBOS.setConfig({
  name: 'bench',
  systemDatabaseUrl,
  systemDatabasePoolSize: Number(poolSize),
  runAdminServer: false,
  enableOTLP: false,
  tracingEnabled: false,
  logLevel: 'error',
  serializer: {
    name: () => 'json',
    stringify: (value) => JSON.stringify(value ?? null),
    parse: (text) => JSON.parse(text ?? 'null'),
  },
});
await DBOS.launch();

serve({
  runs: ({ steps, ...pace }) =>
    drive(pace, async (from) => expectEqual(await count({ from, steps }), from + steps)),
});
