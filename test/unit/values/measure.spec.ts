import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { exceeds } from '../../../lib/values/measure.js';

const depthOf = (value) =>
  typeof value === 'object' && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;

describe('exceeds', () => {
  it.each(['binary', 'binary-ascii'] as const)(
    'holds both limits exactly on %s text',
    (stringUnit) => {
      fc.assert(
        fc.property(fc.array(fc.jsonValue({ stringUnit })), (value) => {
          const [bytes, depth] = [Buffer.byteLength(JSON.stringify(value)), depthOf(value)];
          expect(exceeds(value, { bytes, depth })).toBeUndefined();
          expect(exceeds(value, { bytes: bytes - 1, depth })).toBe('bytes');
          expect(exceeds(value, { bytes, depth: depth - 1 })).toBe('depth');
        }),
        { seed: 9, numRuns: 200 },
      );
    },
  );

  it('measures 100,000 nested arrays', () => {
    const deep = JSON.parse(`${'['.repeat(100_000)}${']'.repeat(100_000)}`);
    expect(exceeds(deep, { bytes: 1e6, depth: 32 })).toBe('depth');
    expect(exceeds(deep, { bytes: 1e6, depth: Infinity })).toBeUndefined();
  });
});
