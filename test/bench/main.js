// npm run bench [-- --json] [--quick] [suite ...]
// A suite is suites/<name>.js. It exports `run({ quick, log })`, which gives rows of
// `{ measure, ratio, must?: ['<=' | '>=', n], aim?, medians: { contender: value }, unit }`.
import { readdirSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { installPeers } from './support/peers.js';
import { hardware, judge, table } from './support/report.js';

const { values: flags, positionals } = parseArgs({
  options: { json: { type: 'boolean' }, quick: { type: 'boolean' } },
  allowPositionals: true,
});
const known = readdirSync(new URL('suites', import.meta.url))
  .filter((file) => /^[a-z]+\.js$/.test(file))
  .map((file) => file.replace('.js', ''));
const unknown = positionals.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no suite "${unknown}". The suites are ${known.join(', ')}.`);
  process.exit(2);
}

const peers = installPeers();
const rows = [];
for (const suite of positionals.length > 0 ? positionals : known) {
  const log = (text) => console.error(`${suite}: ${text}`);
  const started = Date.now();
  try {
    const { run } = await import(`./suites/${suite}.js`);
    const measured = await run({ quick: flags.quick ?? false, log });
    rows.push(...measured.map((row) => ({ suite, ...row, verdict: judge(row) })));
    log(`took ${Math.round((Date.now() - started) / 1000)} s`);
  } catch (error) {
    log(`failed: ${error.stack}`);
    process.exitCode = 1;
  }
}

const machine = hardware();
if (flags.json) {
  console.log(JSON.stringify({ hardware: machine, peers, rows }, null, 2));
} else {
  const versions = Object.entries(peers).map(([name, version]) => `${name} ${version}`);
  console.log(`\n${table(rows)}\n\n${Object.values(machine).join(', ')}\n${versions.join(', ')}`);
}
