import { asksTable } from './ask-states.js';
import { auditTable } from './audit-table.js';
import { authoringTables } from './authoring/tables.js';
import { callsTable } from './call-keys.js';
import { runTables } from './runs/tables.js';
import { threadTables } from './threads/tables.js';

/** Every table that holds data. */
export const TABLES = [
  auditTable,
  callsTable,
  asksTable,
  ...runTables,
  ...authoringTables,
  ...threadTables,
];
