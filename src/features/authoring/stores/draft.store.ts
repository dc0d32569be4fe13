import { Inject, Injectable } from '@nestjs/common';
import type { JsonObject } from '../../../../lib/values/json.js';
import type { Principal } from '../../../../lib/values/principal.js';
import {
  Database,
  ownerKey,
  payload,
  sql,
  UNREADABLE_NOTICE,
  withStandIns,
} from '../../../extension/storage.js';
import { AUTHORING_SETTINGS, type AuthoringSettings } from '../authoring-options.js';
import { insertOwned, type PageQuery } from './ownership.js';

/** A workflow that is being written. */
export interface Draft {
  id: string;
  title?: string;
  revision: number;
  /** As it was judged when it was last saved. */
  status: 'valid' | 'invalid';
  body: JsonObject;
}

interface DraftRow extends Pick<Draft, 'id' | 'revision' | 'status'> {
  title: string | null;
  body: string;
  saved_at: number | string;
}

/** Keeps each principal's drafts. */
@Injectable()
export class DraftStore {
  constructor(
    @Inject(AUTHORING_SETTINGS) private readonly settings: AuthoringSettings,
    private readonly database: Database,
  ) {}

  async create(principal: Principal, draft: Draft): Promise<'inserted' | 'full' | 'taken'> {
    const values = {
      ...draft,
      title: payload(draft.title),
      body: payload(JSON.stringify(draft.body)),
    };
    const holder = { principal, quota: this.settings.quotas.drafts };
    while (!(await this.get(principal, draft.id))) {
      const outcome = await insertOwned(this.database, 'drafts', holder, values);
      if (outcome !== 'clash') return outcome;
    }
    return 'taken';
  }

  async get(principal: Principal, id: string): Promise<Draft | undefined> {
    const [row] = await this.database.query<DraftRow>(sql`
      SELECT id, title, revision, status, body FROM ${this.table} WHERE ${one(principal, id)}`);
    return row && { ...head(row), body: JSON.parse(row.body) as JsonObject };
  }

  async list(principal: Principal, { after, limit }: PageQuery) {
    const rows = await this.database.query<Omit<DraftRow, 'body'>>(sql`
      SELECT id, title, revision, status, saved_at FROM ${this.table}
      WHERE author = ${ownerKey(principal)} AND id > ${after} ORDER BY id LIMIT ${limit}`);
    return rows.map((row) => ({
      ...head(withStandIns(row, { title: UNREADABLE_NOTICE })),
      savedAt: new Date(Number(row.saved_at)),
    }));
  }

  /** Saves a revision if the one before it is still the latest, and tells whether it was. */
  async advance(principal: Principal, { id, revision, status, body }: Draft): Promise<boolean> {
    const changed = await this.database.execute(sql`
      UPDATE ${this.table}
      SET revision = ${revision}, status = ${status}, body = ${payload(JSON.stringify(body))},
        saved_at = ${this.database.dialect.now}
      WHERE ${one(principal, id)} AND revision = ${revision - 1}`);
    return changed > 0;
  }

  /** Tells whether there was one. */
  async delete(principal: Principal, id: string): Promise<boolean> {
    const statement = sql`DELETE FROM ${this.table} WHERE ${one(principal, id)}`;
    return (await this.database.execute(statement)) > 0;
  }

  private get table() {
    return this.database.table('drafts');
  }
}

function one(principal: Principal, id: string) {
  return sql`author = ${ownerKey(principal)} AND id = ${id}`;
}

function head({ id, title, revision, status }: Omit<DraftRow, 'body'>): Omit<Draft, 'body'> {
  return { id, title: title ?? undefined, revision: Number(revision), status };
}
