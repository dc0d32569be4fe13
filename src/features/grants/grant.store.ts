import { Injectable } from '@nestjs/common';
import { newId } from '../../../lib/values/id.js';
import { Database, ownerKey, type Sql, sql, tenantKey } from '../../extension/storage.js';
import { GRANT_COLUMNS, type GrantRow, toGrant } from './grant-row.js';
import type { Grant } from './grant.js';
import { hashToken } from './tokens.js';

/** How far a grant's last use may be behind. */
const USE_PRECISION_MS = 60_000;
const ID = /^[\da-f-]{36}$/;

/** Whose a grant is. */
export type Person = Pick<Grant, 'principalId' | 'tenant'>;

/** A grant that is to be stored. `lifetime` is in milliseconds. */
export interface GrantDraft extends Person, Pick<Grant, 'name' | 'access' | 'tags' | 'clientId'> {
  lifetime: number;
  token?: string;
}

/** The grant that a token belongs to, whether or not either has ended. */
export interface TokenMatch {
  grant: Grant;
  hasTokenExpired: boolean;
  /** Whether the last use on record is old enough to be written again. */
  isUseStale: boolean;
}

/** One page of a tenant's grants, or of one person's. `before` is the last id of the page before. */
export interface GrantQuery extends Pick<Person, 'tenant'> {
  principalId?: string;
  before?: string;
  limit: number;
}

/** The grants table. A grant has one token at a time, of which only the hash is stored. */
@Injectable()
export class GrantStore {
  constructor(private readonly database: Database) {}

  /** Gives nothing if its person would then have more than `most` active grants. */
  async insert(draft: GrantDraft, most: number): Promise<Grant | undefined> {
    const { now, table } = this;
    const { principalId, tenant, name, access, tags, clientId, lifetime, token } = draft;
    const [id, owner] = [newId(), personKey(draft)];
    await this.database.execute(sql`
      INSERT INTO ${table} (id, owner, tenant_key, principal_id, tenant, name, access, tags, client_id, token_hash, created_at, expires_at, ends_at)
      VALUES (${id}, ${owner}, ${tenantKey(tenant)}, ${principalId}, ${tenant}, ${name}, ${access}, ${tags && JSON.stringify(tags)}, ${clientId},
        ${token === undefined ? null : hashToken(token)}, ${now}, ${now} + ${lifetime}, ${now} + ${lifetime})`);
    // Counted afterwards, so that inserts which overlap cannot all take the last place.
    const active = await this.select(
      sql`owner = ${owner} AND revoked_at IS NULL AND expires_at > ${now} AND id <> ${id}`,
    );
    if (active.length < most) return this.find(id);
    await this.delete([id]);
    return undefined;
  }

  async find(id: string): Promise<Grant | undefined> {
    const [row] = isGrantId(id) ? await this.select(sql`id = ${id}`) : [];
    return row && toGrant(row);
  }

  /** One indexed read. */
  async findByToken(token: string): Promise<TokenMatch | undefined> {
    const [row] = await this.select(sql`token_hash = ${hashToken(token)}`);
    if (!row) return undefined;
    const now = Number(row.read_at);
    return {
      grant: toGrant(row),
      hasTokenExpired: Number(row.token_expires_at ?? Infinity) <= now,
      isUseStale: now - Number(row.used_at ?? 0) >= USE_PRECISION_MS,
    };
  }

  /** Newest first, with those that have ended. */
  async list(person: Person): Promise<Grant[]> {
    return (await this.select(sql`owner = ${personKey(person)} ORDER BY id DESC`)).map(toGrant);
  }

  /** Newest first, with those that have ended. */
  async page({ tenant, principalId, before, limit }: GrantQuery): Promise<Grant[]> {
    const whose =
      principalId === undefined
        ? sql`tenant_key = ${tenantKey(tenant)}`
        : sql`owner = ${personKey({ principalId, tenant })}`;
    const older = before === undefined ? sql`` : sql`AND id < ${before}`;
    const index = principalId === undefined ? 'tenant' : 'owner';
    const table = this.database.pagedTable('grants', {}, [index]);
    const rows = await this.select(sql`${whose} ${older} ORDER BY id DESC LIMIT ${limit}`, table);
    return rows.map(toGrant);
  }

  activeAmong(ids: string[]): Promise<string[]> {
    return this.ids(
      sql`id IN (${sql.join(ids)}) AND revoked_at IS NULL AND expires_at > ${this.now}`,
    );
  }

  /** Replaces a grant's token with one that lasts `lifetime` milliseconds. False if the grant has ended, or `condition` fails. */
  async setToken(id: string, token: string, lifetime: number, condition: Sql): Promise<boolean> {
    const { now, table } = this;
    const changed = await this.database.execute(sql`
      UPDATE ${table} SET token_hash = ${hashToken(token)}, token_expires_at = ${now} + ${lifetime}
      WHERE id = ${id} AND revoked_at IS NULL AND expires_at > ${now} AND ${condition}`);
    return changed > 0;
  }

  /** Has a grant that has not ended last `lifetime` milliseconds from when it was made. */
  async setLifetime(id: string, lifetime: number): Promise<void> {
    await this.database.execute(sql`
      UPDATE ${this.table} SET expires_at = created_at + ${lifetime}, ends_at = created_at + ${lifetime}
      WHERE id = ${id} AND revoked_at IS NULL AND expires_at > ${this.now}`);
  }

  async noteUse(id: string): Promise<void> {
    await this.database.execute(
      sql`UPDATE ${this.table} SET used_at = ${this.now} WHERE id = ${id}`,
    );
  }

  /** Also notes that its work is still to be ended. False if it was revoked before. */
  async markRevoked(id: string): Promise<boolean> {
    const { now, table } = this;
    const changed = await this.database.execute(sql`
      UPDATE ${table} SET revoked_at = ${now}, ends_at = ${now}, unsettled_at = ${now}
      WHERE id = ${id} AND revoked_at IS NULL`);
    return changed > 0;
  }

  /** The ids of revoked grants whose work may not have been ended, oldest first. */
  unsettled(limit: number): Promise<string[]> {
    return this.ids(sql`unsettled_at IS NOT NULL ORDER BY unsettled_at LIMIT ${limit}`);
  }

  async markSettled(id: string): Promise<void> {
    await this.database.execute(sql`UPDATE ${this.table} SET unsettled_at = NULL WHERE id = ${id}`);
  }

  /** The ids of settled grants that ended more than `age` milliseconds ago. */
  endedBefore(age: number, limit: number): Promise<string[]> {
    return this.ids(
      sql`ends_at < ${this.now} - ${age} AND unsettled_at IS NULL ORDER BY ends_at LIMIT ${limit}`,
    );
  }

  /** The ids of a person's settled grants that have ended, but for the `kept` that ended last. */
  endedBeyond(person: Person, kept: number): Promise<string[]> {
    return this.ids(sql`
      owner = ${personKey(person)} AND ends_at <= ${this.now} AND unsettled_at IS NULL
      ORDER BY ends_at DESC, id DESC LIMIT ${kept} OFFSET ${kept}`);
  }

  /** Counts a grant's time since it ended from now. */
  async keepLonger(id: string): Promise<void> {
    await this.database.execute(
      sql`UPDATE ${this.table} SET ends_at = ${this.now} WHERE id = ${id}`,
    );
  }

  async delete(ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    await this.database.execute(sql`DELETE FROM ${this.table} WHERE id IN (${sql.join(ids)})`);
  }

  private select(where: Sql, table = this.table): Promise<GrantRow[]> {
    return this.database.query(
      sql`SELECT ${GRANT_COLUMNS}, ${this.now} AS read_at FROM ${table} WHERE ${where}`,
    );
  }

  private async ids(where: Sql): Promise<string[]> {
    const statement = sql`SELECT id FROM ${this.table} WHERE ${where}`;
    return (await this.database.query<{ id: string }>(statement)).map(({ id }) => id);
  }

  private get table(): Sql {
    return this.database.table('grants');
  }

  private get now(): Sql {
    return this.database.dialect.now;
  }
}

/** Whether a text has the form of a grant's id. */
export function isGrantId(text: string): boolean {
  return ID.test(text);
}

function personKey({ principalId, tenant }: Person): string {
  return ownerKey({ id: principalId, tenant });
}
