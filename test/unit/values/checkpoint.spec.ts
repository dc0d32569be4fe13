import { describe, expect, it } from '@jest/globals';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import fc from 'fast-check';
import { decodeValue, encodeValue, ValueError } from '../../../lib/values/checkpoint.js';

const roundTrip = (value): any => decodeValue(encodeValue(value, 1e6));
const failure = (value, maxBytes = 1e6) => {
  try {
    encodeValue(value, maxBytes);
  } catch (error) {
    expect(error).toBeInstanceOf(ValueError);
    return `${(error as ValueError).code}: ${(error as ValueError).message}`;
  }
  return 'stored';
};

const awkward = fc.constantFrom('$', '$date', '$$date', '$undefined', '__proto__', '\0', '\ud800');
const text = fc.oneof(awkward, fc.string({ unit: 'binary' }));
const { value: storable } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, fc.double(), fc.boolean(), fc.constant(null), fc.bigInt()),
    fc.date({ noInvalidDate: true }),
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.array(fc.option(tie('value'), { nil: undefined }), { maxLength: 4 }),
    fc.array(fc.tuple(text, tie('value')), { maxLength: 4 }).map(Object.fromEntries),
    fc.array(fc.tuple(tie('value'), tie('value')), { maxLength: 3 }).map((all) => new Map(all)),
    fc.array(tie('value'), { maxLength: 3 }).map((all) => new Set(all)),
  ),
}));

class User {
  @Transform(() => 'masked') @Expose({ name: 'mail' }) email = 'a@example.com';
  @Expose({ groups: ['admin'] }) note = 'kept';
  @Exclude() hash = 'HIDDEN';
}

describe('a checkpoint', () => {
  it('gives back what was stored, from text that any database takes', () => {
    fc.assert(
      fc.property(storable, (value) => {
        const stored = encodeValue(value, 1e6);
        expect(stored).not.toContain('\0');
        expect(Buffer.from(stored).toString()).toBe(stored);
        expect(decodeValue(stored)).toEqual(value);
        expect(encodeValue(decodeValue(stored), 1e6)).toBe(stored);
      }),
      { seed: 1, numRuns: 400 },
    );
  });

  it('holds the limit to the byte', () => {
    fc.assert(
      fc.property(storable, (value) => {
        const bytes = Buffer.byteLength(encodeValue(value, 1e6));
        expect(failure(value, bytes)).toBe('stored');
        expect(failure(value, bytes - 1)).toMatch(`the limit is ${bytes - 1} bytes`);
      }),
      { seed: 2 },
    );
  });

  it.each([
    [undefined, '{"$undefined":0}'],
    [[NaN, -0, 12n], '[{"$number":"NaN"},{"$number":"-0"},{"$bigint":"12"}]'],
    [{ $date: new Date(0) }, '{"$$date":{"$date":"1970-01-01T00:00:00.000Z"}}'],
    [new Map([[1, new Set([Buffer.of(1, 2)])]]), '{"$map":[[1,{"$set":[{"$bytes":"AQI="}]}]]}'],
  ])('keeps its stored format (%#)', (value, stored) => {
    expect(encodeValue(value, 1e6)).toBe(stored);
    expect(decodeValue(stored)).toEqual(value);
  });

  it('keeps an invalid date, and __proto__ as a plain key', () => {
    expect(roundTrip(new Date(NaN)).getTime()).toBeNaN();
    const copy = roundTrip(JSON.parse('{"__proto__":{"admin":true},"$":1}'));
    expect(copy.admin).toBeUndefined();
    expect(Object.keys(copy)).toEqual(['__proto__', '$']);
  });

  it('drops excluded fields at any depth and transforms nothing', () => {
    class Team {
      @Type(() => User) plain = { email: 'b', hash: 'HIDDEN' };
      members = new Map([['lead', [new User()]]]);
    }
    expect(roundTrip({ team: new Team() }).team).toEqual({
      plain: { email: 'b' },
      members: new Map([['lead', [{ email: 'a@example.com', note: 'kept' }]]]),
    });
  });

  it('honours toJSON, less the excluded fields', () => {
    class Custom extends User {
      toJSON() {
        return { email: this.email, hash: this.hash, at: new Date(0) };
      }
    }
    expect(roundTrip([new Custom(), new URL('https://example.com/')])).toEqual([
      { email: 'a@example.com', at: new Date(0) },
      'https://example.com/',
    ]);
  });

  it("keeps an error's name and message", () => {
    expect(roundTrip(new TypeError('no'))).toEqual({ name: 'TypeError', message: 'no' });
  });

  it('refuses what it cannot store whole, and says where', () => {
    const loop: any = { items: [] };
    loop.items.push({ parent: loop });
    expect(failure(loop)).toMatch(/^cycle: .*\$\.items\[0\]\.parent/);
    expect(failure({ a: Promise.resolve() })).toMatch(/^unsupported: The Promise at \$\.a/);
    expect(failure([new Response('')])).toMatch(/^unsupported: The Response at \$\[0\]/);
    expect(failure(() => 1)).toMatch(/^unsupported/);
    expect(
      failure({
        get a() {
          throw new Error('no');
        },
      }),
    ).toMatch(/^unsupported: .*\$\.a/);
  });

  it('refuses very deep and explosively shared values', () => {
    let [deep, shared]: any[] = [[], []];
    for (let i = 0; i < 100_000; i++) deep = [deep];
    for (let i = 0; i < 60; i++) shared = [shared, shared];
    expect(failure(deep)).toMatch(/^too_large: .*levels deep/);
    expect(failure(shared)).toMatch(/^too_large: .*limit is 1000000 bytes/);
  });
});
