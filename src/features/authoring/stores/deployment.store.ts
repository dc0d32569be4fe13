import { Inject, Injectable } from '@nestjs/common';
import type { Principal } from '../../../../lib/values/principal.js';
import {
  Database,
  ownerKey,
  payload,
  sql,
  type Sql,
  tenantKey,
  UNREADABLE_NOTICE,
  withStandIns,
} from '../../../extension/storage.js';
import { AUTHORING_SETTINGS, type AuthoringSettings } from '../authoring-options.js';
import { insertOwned, type PageQuery } from './ownership.js';

/** One version of an artifact, with the real source for each logical one. */
export interface Deployment {
  id: string;
  artifact: string;
  version: number;
  bindings: Record<string, string>;
  description: string;
}

/** A deployment as it is read back. */
export interface SavedDeployment extends Deployment {
  author: string;
  savedAt: Date;
}

interface DeploymentRow extends Omit<Deployment, 'bindings'> {
  bindings: string;
  principal_id: string;
  saved_at: number | string;
}

/** Keeps each tenant's deployments. */
@Injectable()
export class DeploymentStore {
  constructor(
    @Inject(AUTHORING_SETTINGS) private readonly settings: AuthoringSettings,
    private readonly database: Database,
  ) {}

  /** Creates one, or replaces the principal's own. */
  async save(principal: Principal, deployment: Deployment): Promise<'saved' | 'full' | 'taken'> {
    const bindings = JSON.stringify(deployment.bindings);
    const values = {
      ...deployment,
      bindings,
      description: payload(deployment.description),
      tenant_key: tenantKey(principal.tenant),
    };
    const holder = { principal, quota: this.settings.quotas.deployments };
    for (;;) {
      // Read first: one that the same author creates after this is then replaced, not refused.
      const exists = await this.get(principal, deployment.id);
      if (exists) return (await this.replace(principal, deployment)) ? 'saved' : 'taken';
      const outcome = await insertOwned(this.database, 'deployments', holder, values);
      if (outcome !== 'clash') return outcome === 'full' ? outcome : 'saved';
    }
  }

  async get(principal: Principal, id: string): Promise<SavedDeployment | undefined> {
    return (await this.select(principal, sql`id = ${id}`))[0];
  }

  list(principal: Principal, { after, limit }: PageQuery): Promise<SavedDeployment[]> {
    return this.select(principal, sql`id > ${after} ORDER BY id LIMIT ${limit}`);
  }

  /** Tells whether the principal had one. */
  async delete(principal: Principal, id: string): Promise<boolean> {
    const statement = sql`DELETE FROM ${this.table} WHERE ${own(principal, id)}`;
    return (await this.database.execute(statement)) > 0;
  }

  private async replace(principal: Principal, deployment: Deployment): Promise<boolean> {
    const { id, artifact, version, bindings, description } = deployment;
    const changed = await this.database.execute(sql`
      UPDATE ${this.table}
      SET artifact = ${artifact}, version = ${version}, bindings = ${JSON.stringify(bindings)},
        description = ${payload(description)}, saved_at = ${this.database.dialect.now}
      WHERE ${own(principal, id)}`);
    return changed > 0;
  }

  private async select(principal: Principal, rest: Sql): Promise<SavedDeployment[]> {
    const rows = await this.database.query<DeploymentRow>(sql`
      SELECT id, artifact, version, bindings, description, principal_id, saved_at
      FROM ${this.table} WHERE tenant_key = ${tenantKey(principal.tenant)} AND ${rest}`);
    return rows.map((row) => ({
      id: row.id,
      description: withStandIns(row, { description: UNREADABLE_NOTICE }).description,
      artifact: row.artifact,
      version: Number(row.version),
      bindings: JSON.parse(row.bindings) as Deployment['bindings'],
      author: row.principal_id,
      savedAt: new Date(Number(row.saved_at)),
    }));
  }

  private get table() {
    return this.database.table('deployments');
  }
}

function own(principal: Principal, id: string): Sql {
  return sql`tenant_key = ${tenantKey(principal.tenant)} AND id = ${id} AND author = ${ownerKey(principal)}`;
}
