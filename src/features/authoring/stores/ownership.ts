import { randomInt } from 'node:crypto';
import type { Principal } from '../../../../lib/values/principal.js';
import { type Database, fitName, ownerKey, sql } from '../../../extension/storage.js';

/** Which rows to list: those whose id sorts after `after`. */
export interface PageQuery {
  after: string;
  limit: number;
}

/**
 * Inserts a row into one of its author's `quota` slots. It gives `clash` when another row has its
 * key or has just taken that slot, and the caller then looks again.
 */
export async function insertOwned(
  database: Database,
  name: string,
  { principal, quota }: { principal: Principal; quota: number },
  values: Record<string, unknown>,
): Promise<'inserted' | 'full' | 'clash'> {
  const { dialect } = database;
  const table = database.table(name);
  const author = ownerKey(principal);
  const taken = await database.query<{ slot: number }>(
    sql`SELECT slot FROM ${table} WHERE author = ${author}`,
  );
  if (taken.length >= quota) return 'full';
  const row = {
    ...values,
    author,
    principal_id: fitName(principal.id),
    tenant: principal.tenant && fitName(principal.tenant),
    slot: freeSlot(new Set(taken.map(({ slot }) => Number(slot))), quota),
    saved_at: dialect.now,
  };
  try {
    await database.execute(sql`
      INSERT INTO ${table} (${sql.join(Object.keys(row).map(dialect.quote))})
      VALUES (${sql.join(Object.values(row))})`);
    return 'inserted';
  } catch (error) {
    if (dialect.isUniqueViolation(error)) return 'clash';
    throw error;
  }
}

// Of the free slots, only as many as the quota has left may be taken: rows from a time of a higher
// quota count too. The choice is random, so that inserts which overlap seldom want the same one.
function freeSlot(taken: Set<number>, quota: number): number {
  const free = Array.from({ length: quota }, (_, slot) => slot).filter((slot) => !taken.has(slot));
  return free[randomInt(quota - taken.size)]!;
}
