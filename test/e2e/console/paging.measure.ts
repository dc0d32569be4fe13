// Not part of the suite: docs/guides/console.md says how to run it. Needs PostgreSQL or MariaDB.
//
// Milliseconds for one page at 1,000 → 1,000,000 rows. Each is the median of 15 requests over
// loopback, on two shared cores, where a difference under about 25 ms is noise.
//
//                  PostgreSQL 15   with 5 tenants   MariaDB 10.11   with 5 tenants
// first            30 → 23         23 → 28          24 → 19         10 → 18
// deep             29 → 28         23 → 24          12 → 23         25 → 13
// person           33 → 23         14 → 19          17 → 12         8 → 16
// tool             26 → 35         16 → 17          32 → 25         8 → 30
// outcome          20 → 28         15 → 26          24 → 23         22 → 18
// time             30 → 20         6 → 23           16 → 26         25 → 14
// no match         33 → 12         2 → 8            21 → 17         13 → 15
// three filters    42 → 39         13 → 66          18 → 87         15 → 625
// chart            19 → 79         15 → 115         29 → 327        12 → 224
import { withApp } from '../../support/app.js';
import { dialect } from '../../support/database.js';
import { admin, apiOf, inTenant, shop } from './fixture.js';

const START = 1_700_000_000_000;
const SAMPLES = 15;

// The moduli are coprime, so that no column says anything about another.
function insert(from: number, to: number, hasTenants: boolean) {
  const numbers =
    dialect === 'postgres'
      ? `generate_series(${from}::bigint, ${to}) AS numbers(seq)`
      : `seq_${from}_to_${to}`;
  return `INSERT INTO mcp_audit (id, at, outcome, count, principal_id, tenant, tool, arguments)
    SELECT CONCAT('row-', 1000000 + seq), ${START} + seq * 50,
      CASE WHEN seq % 13 = 0 THEN 'error' ELSE 'ok' END, 1, CONCAT('person-', seq % 17),
      ${hasTenants ? "CONCAT('tenant-', seq % 5)" : 'NULL'}, CONCAT('tool-', seq % 19), '{"id":1}'
    FROM ${numbers}`;
}

function queriesFor(rows: number) {
  const middle = START + rows * 25;
  return {
    first: 'audit',
    deep: `audit?cursor=${Buffer.from(`${middle}:row-0`).toString('base64url')}`,
    person: 'audit?principalId=person-3',
    tool: 'audit?tool=tool-3',
    outcome: 'audit?outcome=error',
    time: `audit?from=${START}&to=${middle}`,
    'no match': 'audit?outcome=timeout',
    'three filters': 'audit?principalId=person-3&tool=tool-3&outcome=error',
    chart: `audit/chart?from=${START}&to=${START + 86_400_000}`,
  };
}

async function median(request: () => Promise<{ status: number }>) {
  const times: number[] = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    const began = performance.now();
    const { status } = await request();
    times.push(performance.now() - began);
    expect(status).toBe(200);
  }
  return times.toSorted((a, b) => a - b)[SAMPLES >> 1]!.toFixed(1);
}

it.each([false, true])(
  'times a page of the audit log (tenants: %s)',
  (hasTenants) =>
    withApp(shop(hasTenants ? {} : { mcp: { auth: { tenant: false } } }), async (host) => {
      const get = (path) => apiOf(host).get(path, inTenant(admin, 'tenant-1'));
      for (let warmUp = 0; warmUp < 100; warmUp++) await get('audit');
      for (const [from, rows] of [
        [1, 1000],
        [1001, 1_000_000],
      ] as const) {
        await host.dataSource.query(insert(from, rows, hasTenants));
        await host.dataSource.query(`ANALYZE ${dialect === 'postgres' ? '' : 'TABLE'} mcp_audit`);
        const times: string[] = [];
        for (const [name, path] of Object.entries(queriesFor(rows)))
          times.push(`${name} ${await median(() => get(path))}`);
        process.stdout.write(`${rows} rows, tenants ${hasTenants}, ms: ${times.join(', ')}\n`);
      }
    }),
  600_000,
);
