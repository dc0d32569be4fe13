import { createHash } from 'node:crypto';
import { describe, expect, it } from '@jest/globals';
import { digest } from '../../../lib/values/digest.js';

describe('digest', () => {
  it('is the SHA-256 of JSON with sorted keys', () => {
    const text = '{"10":1,"9":2,"a":[{"x":null,"y":"1970-01-01T00:00:00.000Z"}]}';
    expect(digest({ a: [{ y: new Date(0), x: null }], b: undefined, 9: 2, 10: 1 })).toBe(
      createHash('sha256').update(text).digest('hex'),
    );
  });

  it('tells different values apart', () => {
    const values = [1, '1', 2n, [1, 2], [2, 1], {}, JSON.parse('{"__proto__":1}'), new Set([3])];
    expect(new Set(values.map(digest)).size).toBe(values.length);
  });
});
