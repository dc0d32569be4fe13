import { join } from 'node:path';
import { startFixture } from '../support/build-fixture.js';
import { changelogEntries } from './steps.js';
import { describeUpgrade, PREVIOUS, usePreviousRelease } from './previous-release.js';

/** How each app in breaks.ts is refused until its step is applied. */
const REFUSALS = {
  '`auth.tenant` is required': 'auth.tenant is not set',
  '`auth.restore` is required': 'auth.restore is not set',
  '`storage.encryptionKeys` is required': 'storage.encryptionKeys is not set',
  '`auth.globalGuards` is gone': 'auth.globalGuards is gone',
  'Every global interceptor must be named': 'is in neither interceptors nor skip',
  '`McpDatabaseModule` is refused in an app with tenants': 'allTenants',
  'A decorator that replaces a method must keep its metadata': 'replaces the method and drops',
  'A path parameter cannot share its name': '@Arg(',
  'A custom decorator that reads the query or the body needs arguments': 'which no argument fills',
  "A tool passes its route's middleware": 'Forbidden',
  'A `PATCH` or `PUT` tool refuses `null`': 'null',
  'A filter whose `tenant` or `principalId` is `undefined` throws': 'tenant',
  'Code gets a whole result or an error': 'invalid_value',
  'A run is held when a deploy renames a step': 'It waits for code',
};

describeUpgrade(`the breaks since ${PREVIOUS.version}`, () => {
  const folders = usePreviousRelease();
  let previous, current;

  beforeAll(async () => {
    const outcomesOn = async (folder: string, env = {}) => {
      const program = join(folder, 'fixtures/upgrade/breaks.js');
      return (await startFixture(program, { TEST_DATABASE_URL: '', ...env })).ready;
    };
    [previous, current] = await Promise.all([
      outcomesOn(folders.previous),
      outcomesOn(folders.current, { UPGRADED: '1' }),
    ]);
    expect(Object.keys(current)).toEqual(Object.keys(REFUSALS));
  });

  it.each(Object.entries(REFUSALS))('%s, and its step mends the app', (entry, refusal) => {
    expect(changelogEntries()).toContainEqual(expect.stringContaining(entry));
    expect(previous[entry].unchanged).toEqual({ answer: expect.anything() });
    expect(current[entry]).toEqual({
      unchanged: { refusal: expect.stringContaining(refusal) },
      upgraded: previous[entry].unchanged,
    });
  });
});
