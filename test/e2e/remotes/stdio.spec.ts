import { realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import { McpRemotesModule } from '../../../src/index.js';
import { ERAS } from '../../support/app.js';
import { bootHost } from './host.js';

const child = fileURLToPath(new URL('child.mjs', import.meta.url));

it.each(ERAS)('runs a %s child, restarts it when it dies, and ends it', async (era) => {
  process.env.APP_SECRET = 'of the app';
  const local = {
    command: process.execPath,
    args: [child, era],
    env: { GIVEN: 'yes' },
    cwd: tmpdir(),
    roles: ['clerk'],
  };
  const host = await bootHost({ imports: [McpRemotesModule.forRoot({ servers: { local } })] });
  const about = async () => (await host.finish((wf) => wf.call('x', 'local_about'))).output;
  let second;
  try {
    const first = await about();
    expect(first.cwd).toBe(realpathSync(tmpdir()));
    expect(first.env.GIVEN).toBe('yes');
    expect(first.env).not.toHaveProperty('APP_SECRET');

    const retry = { attempts: 3, delay: 1 };
    const died = await host.finish((wf) => wf.call('x', 'local_die', {}, { retry }));
    expect(died.error.code).toBe('outcome_unknown');
    expect(await host.audit({ tool: 'local_die' })).toHaveLength(1);

    second = await about();
    expect(second.pid).not.toBe(first.pid);
  } finally {
    delete process.env.APP_SECRET;
    await host.close();
  }
  expect(() => process.kill(second.pid, 0)).toThrow('ESRCH');
});

it('boots although the command does not exist, and does not tell callers the command', async () => {
  const local = { command: `${child}.missing`, roles: ['clerk'] };
  const host = await bootHost({ imports: [McpRemotesModule.forRoot({ servers: { local } })] });
  const run = await host.finish((wf) => wf.call('x', 'local_about')).finally(host.close);
  expect(run.error.message).toBe(
    "The remote 'local' cannot be reached, so nothing was sent. Try again later.",
  );
  expect(host.logs.join('\n')).toContain('ENOENT');
});
