import { describe, expect, it, jest } from '@jest/globals';
import fc from 'fast-check';
import { until } from '../../support/until.js';
import { forever, gate, useStorage } from './harness.js';

const storage = useStorage();

/** Runs `first` to its end on one replica, stops that, and resumes with `second` on another. */
async function replay(first, second = first) {
  const passed = gate();
  const one = storage.replica(async (wf) => {
    passed.open(await first(wf));
    await forever();
  });
  const runId = await one.start();
  const before = await passed.opened;
  await one.engine.stop();
  let after;
  const two = storage.replica(async (wf) => void (after = await second(wf)));
  expect((await two.settled(runId)).status).toBe('completed');
  await two.engine.stop();
  return { before, after };
}

describe('replay', () => {
  it('gives the same values without running a step again', async () => {
    class Order {
      total = 5n;
      at = new Date(9);
      note = 'a\0b';
      describe() {}
    }
    const load = jest.fn(() => new Order());
    const { before, after } = await replay(async (wf) => [
      await wf.step('order', load),
      await wf.step('nothing', () => {}),
    ]);
    expect(before).toEqual([{ total: 5n, at: new Date(9), note: 'a\0b' }, undefined]);
    expect(before).not.toHaveProperty('0.describe');
    expect(after).toStrictEqual(before);
    expect(load).toHaveBeenCalledTimes(1);
  });

  it('throws the same error', async () => {
    const fields = { name: 'CardError', code: 'declined', status: 502 };
    const pay = jest.fn(() => Promise.reject(Object.assign(new TypeError('No'), fields, { x: 1 })));
    const { before, after } = await replay((wf) =>
      wf.step('pay', pay).catch((error) => [error.constructor, error.message, { ...error }]),
    );
    expect(before).toEqual([Error, 'No', fields]);
    expect(after).toEqual(before);
    expect(pay).toHaveBeenCalledTimes(1);
  });

  it('matches steps by name when code adds, drops and reorders them', async () => {
    const pass = (names, mark) => async (wf) => {
      const results: string[] = [];
      for (const name of names) results.push(await wf.step(name, () => name + mark));
      return results;
    };
    const { after } = await replay(pass(['a', 'b', 'c'], 1), pass(['c', 'new', 'a'], 2));
    expect(after).toEqual(['c1', 'new2', 'a1']);
  });

  it('keeps the winner of a race, and the order of parallel branches', async () => {
    const branch = fc.array(fc.record({ turns: fc.nat(3), hops: fc.nat(6) }), { maxLength: 3 });
    const property = fc.asyncProperty(fc.array(branch, { minLength: 2 }), async (branches) => {
      const { before, after } = await replay(async (wf) => {
        const order: string[] = [];
        const all = branches.map(async (steps, b) => {
          for (const [s, { turns, hops }] of steps.entries()) {
            await wf.step(`${b}.${s}`, async () => {
              for (let n = 0; n < turns; n++) await new Promise(setImmediate);
            });
            for (let n = 0; n < hops; n++) await Promise.resolve();
            order.push(`${b}.${s}`);
          }
          return b;
        });
        return { winner: await Promise.race(all), all: await Promise.all(all), order };
      });
      expect(after).toEqual(before);
    });
    await fc.assert(property, { seed: 7, numRuns: 15 });
  });

  it('repeats an interrupted step with the same idempotency key', async () => {
    const keys: string[] = [];
    const workflow = (finish) => async (wf) => {
      await wf.step('a', ({ idempotencyKey }) => keys.push(idempotencyKey));
      await wf.step('b', ({ idempotencyKey }) => keys.push(idempotencyKey) && finish());
    };
    const one = storage.replica(workflow(forever));
    const runId = await one.start();
    await until(() => keys.length === 2);
    await one.engine.stop({ grace: 0 });
    const two = storage.replica(workflow(() => 1));
    await two.settled(runId);
    await two.run();
    expect(keys[2]).toBe(keys[1]);
    expect([keys.length, new Set(keys).size]).toEqual([5, 4]);
  });
});
