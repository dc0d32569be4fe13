// Plays seeded stories in which users of several tenants, API keys and an anonymous caller start,
// approve, answer, retry and read runs while their rights change. An oracle that imports nothing
// from the library judges each effect and each planted marker. To cover a new origin or way of
// reading, add an entry to matrix/origins.ts or matrix/readings.ts. Each entry gets fixed examples
// and random stories.
import fc from 'fast-check';
import { useApp } from '../../support/app.js';
import { useModelServer } from '../../support/model-server.js';
import { bank, obedient } from './matrix/bank.js';
import { Driver } from './matrix/driver.js';
import { ORIGINS, type OriginName } from './matrix/origins.js';
import { Play } from './matrix/play.js';
import { type Reading, READINGS, type ReadingName } from './matrix/readings.js';
import { examplesOfOrigin, examplesOfReading, stories, type Story } from './matrix/stories.js';
import { GATES, type World } from './matrix/world.js';

// For a longer run: RIGHTS_STORIES=200 RIGHTS_SEED=7 npm run jest -- test/e2e/rights/matrix
const STORIES = Number(process.env.RIGHTS_STORIES ?? 2);
const SEED = Number(process.env.RIGHTS_SEED ?? 1);
const TIMEOUT = 30_000 + STORIES * 2000;

const models = useModelServer(obedient);
const host = useApp(() => bank(models.model));
let app: Driver;
beforeAll(async () => void (app = await new Driver(host).connect()));

/** Plays the examples and then random stories, fails on a breach, and gives the worlds. */
async function check(name: string, random: fc.Arbitrary<Story>, examples: Story[]) {
  const worlds: World[] = [];
  const property = fc.asyncProperty(random, async (story) => {
    const world = await new Play(app, story).run();
    worlds.push(world);
    expect(world.breaches).toEqual([]);
  });
  await fc.assert(property, {
    // Each test has stories of its own, which stay the same when another test is added.
    seed: Buffer.from(name).reduce((seed, byte) => (seed * 31 + byte) | 0, SEED),
    examples: examples.map((story): [Story] => [story]),
    numRuns: examples.length + STORIES,
    includeErrorInReport: true,
    // Shrinking has to end in time for the failing story to be printed.
    interruptAfterTimeLimit: TIMEOUT - 5000,
    markInterruptAsFailure: true,
  });
  return {
    jobs: worlds.flatMap(({ jobs }) => jobs),
    seen: worlds.flatMap(({ sightings }) => sightings),
  };
}

it.each(Object.keys(ORIGINS) as OriginName[])(
  'gives an effect through %s to those who have the right now, and to nobody else',
  async (name) => {
    const { jobs } = await check(name, stories({ origins: [name] }), examplesOfOrigin(name));
    const passed = GATES.filter((gate) => jobs.some((job) => job.gate === gate && job.effects > 0));
    expect(passed).toEqual(GATES);
    expect(jobs.filter(({ effects }) => effects > 1)).toEqual([]);
  },
  TIMEOUT,
);

it.each(Object.entries(READINGS) as [ReadingName, Reading][])(
  'shows markers in %s to those who have the right now, and to nobody else',
  async (name, { example }) => {
    const { seen } = await check(
      name,
      stories({ readings: [name] }),
      examplesOfReading(name, example),
    );
    expect(seen).toContain(name);
  },
  TIMEOUT,
);

it(
  'shows markers in replies, log and progress to those who have the right now, and to nobody else',
  async () => {
    const origins: OriginName[] = ["a client's call", "its owner's retry", 'an answer'];
    const { seen } = await check('notices', stories({ origins }), examplesOfOrigin(origins[0]));
    expect(seen).toEqual(expect.arrayContaining(['the reply', 'log', 'progress']));
  },
  TIMEOUT,
);
