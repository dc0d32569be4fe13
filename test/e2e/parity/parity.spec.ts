// Generates handlers with their parameters, DTOs, enhancers, middleware and results, and sends each
// input to the route, to the tool, through wf.call and through an approval. All four must agree on
// the refusal, on what the method got and on the data. The exceptions are in differences.ts, and
// must match those in docs/guides/host-app.md. To cover something new, add an entry to a table in
// parameters.ts, fields.ts, enhancers.ts or results.ts. TEST_PLATFORM=fastify replaces Express.
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { jest } from '@jest/globals';
import fc from 'fast-check';
import { useApp } from '../../support/app.js';
import { DIFFERENCES, expectedOutcome, referenceInput } from './differences.js';
import { appOf, type Handler, handlerOf } from './generated-app.js';
import { type Input, inputsOf, plans } from './plans.js';
import { type Outcome, send, TOOL_WAYS } from './ways.js';

// For a longer run: PARITY_HANDLERS=200 PARITY_INPUTS=10 PARITY_SEED=7 npm run jest -- test/e2e/parity
const HANDLERS = Number(process.env.PARITY_HANDLERS ?? 32);
const INPUTS = Number(process.env.PARITY_INPUTS ?? 4);
const SEED = Number(process.env.PARITY_SEED ?? 1);
const AT_ONCE = 8;
const TIMEOUT = 60_000 + HANDLERS * INPUTS * 500;

const handlers = fc.sample(plans, { seed: SEED, numRuns: HANDLERS, unbiased: true }).map(handlerOf);
jest.setTimeout(TIMEOUT);
const host = useApp(() => appOf(handlers));

// Jest's realms give equal data different prototypes.
const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

/** Sends an input in every way, and throws if they disagree. Gives the tool's outcome. */
async function compare(handler: Handler, input: Input): Promise<Outcome> {
  const route = await send('route', host, handler, referenceInput(input));
  const outcomes: Outcome[] = [];
  for (const way of TOOL_WAYS) {
    const actual = await send(way, host, handler, input);
    const expected = expectedOutcome({ plan: handler.plan, input, way, route, actual });
    if (!isDeepStrictEqual(plain(actual), plain(expected))) {
      const parts = Object.entries({ handler: handler.plan, input, expected, [way]: actual });
      throw new Error(parts.map(([name, part]) => `${name}: ${JSON.stringify(part)}`).join('\n'));
    }
    outcomes.push(actual);
  }
  return outcomes[0];
}

it('refuses, calls the method and answers as the route does, directly, in a workflow and after an approval', async () => {
  const outcomes: Outcome[] = [];
  const disagreements: string[] = [];
  const waiting = handlers.entries();
  const work = async () => {
    for (const [index, handler] of waiting) {
      const options = { seed: SEED + index, numRuns: INPUTS, unbiased: true };
      try {
        for (const input of fc.sample(inputsOf(handler.plan), options))
          outcomes.push(await compare(handler, input));
      } catch (error) {
        disagreements.push(`${handler.name}\n${(error as Error).message}`);
      }
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  if (disagreements.length > 0) throw new Error(disagreements.join('\n\n'));

  const refusals = outcomes.flatMap((each) => ('refusal' in each ? each.refusal : []));
  expect(outcomes).toHaveLength(HANDLERS * INPUTS);
  expect(refusals.length / outcomes.length).toBeGreaterThan(0.2);
  expect(refusals.length / outcomes.length).toBeLessThan(0.7);
  expect(new Set(refusals).size).toBeGreaterThanOrEqual(5);
});

it('allows the differences that the docs list, and no others', () => {
  const page = readFileSync(new URL('../../../docs/guides/host-app.md', import.meta.url), 'utf8');
  const section = page.split('\n## ').find((each) => each.startsWith('Where a tool differs'));
  const rows = [...(section ?? '').matchAll(/^\| (.+?) +\|/gm)].slice(2);
  expect(rows.map(([, name]) => name)).toEqual(Object.keys(DIFFERENCES));
});
