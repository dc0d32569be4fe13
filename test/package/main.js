// Installs the package in a Nest 11 CommonJS app and a Nest 12 ESM app, outside the checkout: first
// from a tarball, then from a git URL.
//   --keep   leave the apps in place, to look into a failure
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import * as app from './app.js';
import { together } from './run.js';
import { checkServing } from './serving.js';
import { pack, snapshot } from './sources.js';

const APPS = ['nest11', 'nest12'];

const { values: flags } = parseArgs({ options: { keep: { type: 'boolean' } } });
const work = fs.mkdtempSync(join(tmpdir(), 'mcp-package-'));

try {
  const repository = join(work, 'repository');
  const gitUrl = await snapshot(repository);
  const [tarball] = await together([pack(repository), inEachApp('dependencies', app.create)]);
  await inEachApp('install from a tarball', (folder) => app.install(folder, tarball));
  await inEachApp('nest add and the generators', app.generate);
  await inEachApp('compile', app.compile);
  await inEachApp('serve a tool and finish workflows', checkServing);
  await inEachApp('list the tools', app.list);
  await inEachApp('jest', app.test);
  await inEachApp('install the same files from git', (folder) => app.reinstall(folder, gitUrl));
  await inEachApp('compile', app.compile);
  await inEachApp('serve a tool and finish workflows', checkServing);
  await inEachApp('list the tools', app.list);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  if (flags.keep) console.log(`The apps are in ${work}.`);
  else fs.rmSync(work, { recursive: true, force: true });
}

async function inEachApp(title, action) {
  await together(APPS.map((name) => action(join(work, name), name)));
  console.log(`ok  ${title} (at ${Math.round(process.uptime())}s)`);
}
