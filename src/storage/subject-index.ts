import { digest } from '../../lib/values/digest.js';
import { BatchInsert } from './batch-insert.js';
import type { Database } from './database.js';
import type { Columns } from './dialects/dialect.js';
import { inChunks } from './runs/in-chunks.js';
import { type Sql, sql } from './sql.js';
import { fitName } from './text.js';

/** The table whose rows have subjects. Under `erasure` are the runs that an erasure has yet to delete. */
export type HolderKind = 'audit' | 'runs' | 'calls' | 'results' | 'erasure';

/** A row that has subjects. */
export interface Holder {
  id: string;
  tenant?: string | null;
  subjects?: string[];
  /** Holders are found in the order of this, and then of their ids. */
  at?: number;
}

interface Link extends Holder {
  kind: HolderKind;
  subject: string;
  ordinal: number;
}

const COLUMNS: Columns<Link> = {
  holder_id: ['text', ({ id }) => id],
  anywhere: ['text', ({ kind, subject }) => keyOf(kind, subject)],
  in_tenant: ['text', ({ kind, subject, tenant }) => keyOf(kind, subject, tenant ?? null)],
  held_at: ['bigint', ({ at }) => at ?? 0],
  subject: ['text', ({ subject }) => fitName(subject)],
  ordinal: ['bigint', ({ ordinal }) => ordinal],
};

const INSERT = new BatchInsert('subjects', COLUMNS, {
  onConflict: (dialect) => dialect.insertIgnore(['holder_id', 'anywhere']),
});

/** Finds rows by what they are about. Adding only ever adds, so it is safe to repeat in any order. */
export class SubjectIndex {
  constructor(private readonly database: Database) {}

  async add(kind: HolderKind, holders: Holder[]): Promise<void> {
    const { database } = this;
    const links = holders.flatMap((holder) =>
      (holder.subjects ?? []).map((subject, ordinal) => ({ kind, subject, ordinal, ...holder })),
    );
    await inChunks(links, async (chunk) => {
      await INSERT.send(database, chunk);
      return [];
    });
  }

  /** The subjects of each holder that has any. */
  async of(holderIds: string[]): Promise<Map<string, string[]>> {
    const rows = await inChunks(holderIds, (ids) =>
      this.database.query<{ holder_id: string; subject: string }>(sql`
        SELECT holder_id, subject FROM ${this.database.table('subjects')}
        WHERE holder_id IN (${sql.join(ids)}) ORDER BY ordinal, subject`),
    );
    const found = new Map<string, string[]>();
    for (const { holder_id: id, subject } of rows)
      found.set(id, [...(found.get(id) ?? []), subject]);
    return found;
  }

  async remove(holderIds: string[]): Promise<void> {
    const table = this.database.table('subjects');
    await inChunks(holderIds, async (ids) => {
      await this.database.execute(sql`DELETE FROM ${table} WHERE holder_id IN (${sql.join(ids)})`);
      return [];
    });
  }

  /**
   * The parts of a query for a subject's holders, which come in the order of `held_at, holder_id`.
   * Without a `tenant` it looks in all, and with `null` among the rows that have none.
   */
  lookUp(kind: HolderKind, subject: string, tenant?: string | null): { table: Sql; where: Sql } {
    const column = tenant === undefined ? 'anywhere' : 'in_tenant';
    return {
      table: this.database.pagedTable('subjects', { [column]: subject }),
      where: sql`${sql.raw(column)} = ${keyOf(kind, subject, tenant)}`,
    };
  }
}

/** Gives `work` a transaction if any holder has subjects, so that a row is never stored without them. */
export function withSubjects<T>(
  database: Database,
  holders: Pick<Holder, 'subjects'>[],
  work: (database: Database) => Promise<T>,
): Promise<T> {
  if (!holders.some(({ subjects }) => subjects?.length)) return work(database);
  return database.retryingTransaction((tx) => work(database.through(tx)));
}

// A digest compares exactly, whatever the collation.
function keyOf(kind: HolderKind, subject: string, tenant?: string | null): string {
  const scope = tenant === undefined ? [] : [tenant && fitName(tenant)];
  return digest([kind, fitName(subject), ...scope]);
}
