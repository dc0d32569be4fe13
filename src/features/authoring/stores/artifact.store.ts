import { Inject, Injectable } from '@nestjs/common';
import { digest } from '../../../../lib/values/digest.js';
import type { JsonObject } from '../../../../lib/values/json.js';
import type { Principal } from '../../../../lib/values/principal.js';
import { Database, ownerKey, payload, sql, tenantKey } from '../../../extension/storage.js';
import { AUTHORING_SETTINGS, type AuthoringSettings } from '../authoring-options.js';
import { insertOwned } from './ownership.js';

/** One published version of a draft. It never changes. */
export interface Artifact {
  id: string;
  version: number;
  body: JsonObject;
  author: string;
  /** Whether whoever read it is its author. */
  isOwn: boolean;
  savedAt: Date;
}

interface ArtifactRow {
  version: number;
  body: string;
  author: string;
  principal_id: string;
  saved_at: number | string;
}

/** Keeps each tenant's artifacts. */
@Injectable()
export class ArtifactStore {
  constructor(
    @Inject(AUTHORING_SETTINGS) private readonly settings: AuthoringSettings,
    private readonly database: Database,
  ) {}

  /** Gives the version that holds `body`: the latest if it is the same, or else a new one. */
  async publish(
    principal: Principal,
    id: string,
    body: JsonObject,
  ): Promise<number | 'full' | 'taken'> {
    const holder = { principal, quota: this.settings.quotas.artifacts };
    for (;;) {
      const latest = await this.get(principal, id);
      if (latest && !latest.isOwn) return 'taken';
      if (latest && digest(latest.body) === digest(body)) return latest.version;
      const version = (latest?.version ?? 0) + 1;
      const values = {
        tenant_key: tenantKey(principal.tenant),
        id,
        version,
        body: payload(JSON.stringify(body)),
      };
      const outcome = await insertOwned(this.database, 'artifacts', holder, values);
      if (outcome !== 'clash') return outcome === 'full' ? outcome : version;
    }
  }

  /** Without a version, the latest. */
  async get(principal: Principal, id: string, version?: number): Promise<Artifact | undefined> {
    const pinned = version === undefined ? sql`` : sql`AND version = ${version}`;
    const [row] = await this.database.query<ArtifactRow>(sql`
      SELECT version, body, author, principal_id, saved_at FROM ${this.database.table('artifacts')}
      WHERE tenant_key = ${tenantKey(principal.tenant)} AND id = ${id} ${pinned}
      ORDER BY version DESC LIMIT 1`);
    if (!row) return undefined;
    return {
      id,
      version: Number(row.version),
      body: JSON.parse(row.body) as JsonObject,
      author: row.principal_id,
      isOwn: row.author === ownerKey(principal),
      savedAt: new Date(Number(row.saved_at)),
    };
  }
}
