export { auditTable } from './audit-table.js';
export { Database, type DatabaseOptions, type WriteKind } from './database.js';
export type { Dialect } from './dialects/dialect.js';
export { isUnavailable } from './errors.js';
export type { Executor, Transaction } from './executor.js';
export { mcpMigrations, type McpMigrationsOptions } from './migrations/mcp-migrations.js';
export { sql, type Sql } from './sql.js';
export type { TableDefinition } from './table-definition.js';
export { clipText, fitName, ID_LENGTH, NAME_LENGTH } from './text.js';
