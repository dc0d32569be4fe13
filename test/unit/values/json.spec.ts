import fc from 'fast-check';
import { copy } from '../../../lib/values/json.js';

describe('copy', () => {
  it('keeps any JSON as it is', () => {
    fc.assert(
      fc.property(fc.json(), (text) => {
        const value = JSON.parse(text);
        expect(JSON.stringify(copy(value))).toBe(JSON.stringify(value));
      }),
    );
  });

  it('shares nothing with the original, and keeps what JSON cannot hold', () => {
    const original = { items: [{ sku: 'a' }], at: new Date(5), big: 7n, none: undefined };
    const copied: any = copy(original);
    copied.items[0].sku = 'b';
    copied.at.setTime(6);
    expect(original).toEqual({ items: [{ sku: 'a' }], at: new Date(5), big: 7n });
    expect([copied.at.getTime(), copied.big, 'none' in copied]).toEqual([6, 7n, true]);
  });

  it('takes __proto__ for a key like any other', () => {
    const copied: any = copy(JSON.parse('{"__proto__":{"admin":true}}'));
    expect([Object.keys(copied), copied.admin]).toEqual([['__proto__'], undefined]);
  });
});
