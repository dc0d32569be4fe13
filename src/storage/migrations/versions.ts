import { TABLES } from '../tables.js';
import type { SchemaEditor } from './schema-editor.js';

/**
 * One version of the tables. MySQL commits each change of schema alone, so `up` and `down` must
 * be safe to repeat from any point. A released migration never changes.
 */
export interface Migration {
  version: number;
  /** Its place among the app's own TypeORM migrations. */
  timestamp: number;
  up(schema: SchemaEditor): Promise<void>;
  down(schema: SchemaEditor): Promise<void>;
}

// Before a table is added or changed, this must become a copy of the released definitions.
const firstTables = TABLES;

/** Every version, oldest first. */
export const migrations: Migration[] = [
  {
    version: 1,
    timestamp: 1798156800000,
    async up(schema) {
      for (const table of firstTables) await schema.createTable(table);
    },
    async down(schema) {
      for (const table of firstTables.toReversed()) await schema.dropTable(table);
    },
  },
];

/** The version that this code reads and writes. */
export const LATEST_VERSION = Math.max(...migrations.map(({ version }) => version));
