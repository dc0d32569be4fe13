/**
 * What a `T` is after a checkpoint: plain data without methods, which keeps `Date`, `BigInt`,
 * `Buffer`, `Map` and `Set`. Types cannot see decorators or getters, so `@Exclude`d fields and
 * getters without `@Expose` are listed although they are gone.
 */
export type Serialized<T> = unknown extends T
  ? T
  : T extends string | number | boolean | bigint | null | undefined | void | Date
    ? T
    : T extends Uint8Array
      ? Buffer
      : T extends Dropped
        ? undefined
        : T extends ReadonlyMap<infer K, infer V>
          ? Map<Serialized<K>, Serialized<V>>
          : T extends ReadonlySet<infer V>
            ? Set<Serialized<V>>
            : T extends readonly unknown[]
              ? { [K in keyof T]: Serialized<T[K]> }
              : T extends { toJSON(): infer R }
                ? Serialized<R>
                : { [K in keyof T as DataKey<K, T[K]>]: Serialized<T[K]> };

type Dropped = symbol | ((...args: never[]) => unknown);
type DataKey<K, V> = K extends symbol
  ? never
  : unknown extends V
    ? K
    : [V] extends [Dropped]
      ? never
      : K;
