// All that a feature may use of the storage. A feature's tables are defined by the migrations in
// src/storage/migrations, because the schema has one version whichever features an app imports.

// For a feature's stores: inject `Database`, and write statements with `sql`. Whatever differs
// between databases comes from `database.dialect`. Bind callers' data as `payload(text)`.
export {
  clipText,
  Database,
  fitName,
  isOwnedBy,
  payload,
  sql,
  type Sql,
  UNREADABLE_NOTICE,
  withStandIns,
} from '../storage/index.js';
export { ownerKey, tenantKey } from './owner-keys.js';

// For running SQL that is not trusted on one of the app's connections.
export {
  type Cell,
  QueryError,
  ReadOnlyConnection,
  type Rows,
  type SchemaReader,
} from '../storage/read-only/index.js';
