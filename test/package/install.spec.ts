// npm warns of each of these when it installs. The lock file tells, whichever Node runs the test.
import { readFileSync } from 'node:fs';
import semver from 'semver';

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));
const { engines, allowScripts } = readJson('package.json');
const oldestNode = semver.minVersion(engines.node);

const packagesThat = (test) =>
  Object.entries(readJson('package-lock.json').packages)
    .filter(([path, entry]) => path !== '' && test(entry, path.split('node_modules/').at(-1)))
    .map(([path]) => path);

describe('a fresh clone installs', () => {
  it('no package that asks for a later Node than the project does', () => {
    expect(
      packagesThat((entry) => !semver.satisfies(oldestNode, entry.engines?.node ?? '*')),
    ).toEqual([]);
  });

  it('no install script that `allowScripts` leaves undecided', () => {
    expect(
      packagesThat((entry, name) => entry.hasInstallScript && !(name in allowScripts)),
    ).toEqual([]);
  });

  it('no deprecated package', () => {
    expect(packagesThat((entry) => entry.deprecated)).toEqual([]);
  });
});
