import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { installApart } from '../../../scripts/install.js';
import { BUILD_TIMEOUT } from '../../support/build-fixture.js';
import { APP } from './app-files.js';

const root = fileURLToPath(new URL('../../..', import.meta.url));

// The package tests go on from here: they compile what is generated, and run its tests.
describe('the Nest CLI, with the built package', () => {
  let app: string;
  const node = (cwd: string, ...args: string[]) =>
    promisify(execFile)(process.execPath, args, { cwd });
  const nest = (line: string) =>
    node(app, join(root, 'test/nest-cli/node_modules/@nestjs/cli/bin/nest.js'), ...line.split(' '));
  const read = (path: string) => fs.readFileSync(join(app, path), 'utf8');

  beforeAll(async () => {
    installApart('test/nest-cli');
    await node(root, 'scripts/build.js', '--no-check');
    // Inside the project, the app finds TypeScript and Prettier above it.
    fs.mkdirSync(join(root, '.cache'), { recursive: true });
    app = fs.mkdtempSync(join(root, '.cache/schematics-'));
    for (const [path, text] of Object.entries({ ...APP, '.prettierrc': '{ "useTabs": true }' })) {
      fs.mkdirSync(dirname(join(app, path)), { recursive: true });
      fs.writeFileSync(join(app, path), text);
    }
    const installed = join(app, 'node_modules/nest-durable-mcp');
    for (const path of ['package.json', 'dist/cjs/package.json', 'dist/cjs/src/schematics']) {
      fs.cpSync(join(root, path), join(installed, path), { recursive: true });
    }
  }, BUILD_TIMEOUT);

  afterAll(() => app && fs.rmSync(app, { recursive: true }));

  it('adds the module', async () => {
    const { stdout } = await nest('add nest-durable-mcp --skip-install');

    expect(read('src/app.module.ts')).toContain(
      "imports: [McpModule.forRoot({ name: 'shop', auth: { tenant: false, restore: false }, results: { maxCharacters: 40_000 } })]",
    );
    expect(stdout).toContain('nest g -c nest-durable-mcp tool');
  });

  it('generates a tool, with the options given', async () => {
    await nest('g -c nest-durable-mcp tool sayHello --flat --spec --format');

    expect(read('src/say-hello.tool.ts')).toContain('\n\t@Tool(');
    expect(read('src/say-hello.tool.spec.ts')).toContain('say_hello');
    expect(read('src/app.module.ts')).toContain('providers: [SayHelloTool]');
  });

  it('writes nothing when a workflow cannot be added to a module', async () => {
    fs.writeFileSync(join(app, 'src/app.module.ts'), '');

    await expect(nest('g -c nest-durable-mcp workflow onboard')).rejects.toThrow('--skip-import');
    expect(fs.existsSync(join(app, 'src/onboard'))).toBe(false);
  });
});
