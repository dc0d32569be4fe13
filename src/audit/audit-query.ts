import { inspect, types } from 'node:util';
import { BadRequestException } from '@nestjs/common';
import { readCursor, toCursor } from '../../lib/values/cursor.js';
import { definedOwner } from '../options/rules.js';
import {
  fitName,
  ID_LENGTH,
  sql,
  type Database,
  type Sql,
  SubjectIndex,
} from '../storage/index.js';
import { DECIDE, kindIn } from './audit-kind.js';
import { toRecord, type AuditRow } from './audit-row.js';
import {
  AUDIT_KINDS,
  AUDIT_OUTCOMES,
  type AuditFilter,
  type AuditPage,
  type Tally,
} from './audit.types.js';

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 1000;

/** Where a filter's rows are read from, and the columns whose index gives their order. */
interface Source {
  table: Sql;
  at: Sql;
  id: Sql;
  kind: Sql;
  /** Set when rows are found by their subject. It holds them to the tenant too. */
  about?: Sql;
}

type Condition = (value: unknown, field: string, source: Source) => Sql;

const conditions = new Map<string, Condition>([
  ['principalId', equals('principal_id')],
  ['tenant', equals('tenant')],
  ['grantId', equals('grant_id', ID_LENGTH)],
  ['tool', equals('tool')],
  ['runId', equals('run_id', ID_LENGTH)],
  ['outcome', hasOutcome],
  ['kind', hasKind],
  ['subject', hasSubject],
  ['from', (value, field, { at }) => sql`${at} >= ${time(value, field)}`],
  ['to', (value, field, { at }) => sql`${at} < ${time(value, field)}`],
  ['cursor', olderThanCursor],
]);

/** One page of the audit log, newest first. */
export async function findRecords(database: Database, filter: AuditFilter): Promise<AuditPage> {
  const { limit = DEFAULT_LIMIT, ...fields } = filter;
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT) {
    throw refuse('limit', `a whole number from 1 to ${MAX_LIMIT}`, limit);
  }
  const source = sourceOf(database, fields);
  const rows = await database.query<AuditRow & { known_kind: AuditRow['kind'] }>(sql`
    SELECT ${database.table('audit')}.*, ${source.kind} AS known_kind
    FROM ${newestFirst(source, fields)} LIMIT ${limit + 1}`);
  const subjects = await new SubjectIndex(database).of(rows.map(({ id }) => id));
  for (const row of rows)
    Object.assign(row, { kind: row.known_kind, subjects: subjects.get(row.id) });
  const items = rows.slice(0, limit).map(toRecord);
  const last = items.at(-1);
  if (!last || rows.length <= limit) return { items };
  return { items, nextCursor: toCursor([last.at.getTime(), last.id]) };
}

/** Counts the newest `limit` rows that match, by outcome and by span of time. */
export async function tallyRecords(
  database: Database,
  { limit, ...fields }: AuditFilter & { limit: number },
  spanMs: number,
): Promise<Tally[]> {
  const rows = await database.query<Record<string, string | number>>(sql`
    SELECT span, outcome, SUM(attempts) AS attempts, COUNT(*) AS found, MIN(at) AS oldest FROM (
      SELECT at, at - at % ${spanMs} AS span, outcome, count AS attempts
      FROM ${newestFirst(sourceOf(database, fields), fields)} LIMIT ${limit}
    ) AS newest GROUP BY span, outcome`);
  return rows.map((row) => ({
    span: Number(row.span),
    outcome: row.outcome as Tally['outcome'],
    attempts: Number(row.attempts),
    rows: Number(row.found),
    oldest: Number(row.oldest),
  }));
}

function sourceOf(database: Database, filter: AuditFilter): Source {
  const { principalId: principal, tenant, tool, outcome, runId: run, grantId: grant } = filter;
  const audit = database.table('audit');
  const kind = kindIn(audit);
  if (typeof filter.subject !== 'string') {
    const indexes = {
      principal,
      tenant,
      tool: filter.kind === 'decision' ? DECIDE : tool,
      outcome,
      run,
      grant,
    };
    return { table: database.pagedTable('audit', indexes, ['at']), at: sql`at`, id: sql`id`, kind };
  }
  if (tenant !== undefined && tenant !== null && typeof tenant !== 'string')
    throw refuse('tenant', 'a string or null', tenant);
  const found = new SubjectIndex(database).lookUp('audit', filter.subject, tenant);
  const table = sql`${found.table} JOIN ${audit} ON id = holder_id`;
  return { table, at: sql`held_at`, id: sql`holder_id`, kind, about: found.where };
}

function newestFirst(source: Source, fields: Record<string, unknown>): Sql {
  return sql`${source.table} ${where(source, fields)} ORDER BY ${source.at} DESC, ${source.id} DESC`;
}

function where(source: Source, fields: Record<string, unknown>): Sql {
  const faults = definedOwner(fields, '');
  if (faults.length > 0) throw new BadRequestException(faults.join(' '));
  const parts = Object.entries(fields).flatMap(([field, value]) => {
    const condition = conditions.get(field);
    // To pass over a misspelt filter would show rows that it was meant to hide.
    if (!condition) {
      const known = [...conditions.keys(), 'limit'].join(', ');
      throw new BadRequestException(`The audit filter has no ${show(field)}. It takes ${known}.`);
    }
    const isMet = value === undefined || (field === 'tenant' && source.about);
    return isMet ? [] : [condition(value, field, source)];
  });
  return parts.length > 0 ? sql`WHERE ${sql.join(parts, ' AND ')}` : sql``;
}

function equals(column: string, length?: number): Condition {
  return (value, field) => {
    if (value === null) return sql`${sql.raw(column)} IS NULL`;
    if (typeof value !== 'string') throw refuse(field, 'a string or null', value);
    return sql`${sql.raw(column)} = ${fitName(value, length)}`;
  };
}

function hasOutcome(value: unknown, field: string): Sql {
  if (AUDIT_OUTCOMES.some((outcome) => outcome === value)) return sql`outcome = ${value}`;
  throw refuse(field, `one of ${AUDIT_OUTCOMES.join(', ')}`, value);
}

function hasKind(value: unknown, field: string, { kind }: Source): Sql {
  if (value === 'decision') return sql`tool = ${DECIDE} AND ${kind} = ${value}`;
  if (AUDIT_KINDS.some((each) => each === value)) return sql`${kind} = ${value}`;
  throw refuse(field, `one of ${AUDIT_KINDS.join(', ')}`, value);
}

function hasSubject(value: unknown, field: string, { about }: Source): Sql {
  if (about && value !== '') return about;
  throw refuse(field, "a string such as 'order:7'", value);
}

function time(value: unknown, field: string): number {
  if (types.isDate(value) && !Number.isNaN(value.getTime())) return value.getTime();
  throw refuse(field, 'a valid Date', value);
}

// Not (at, id) < (…, …), for which MySQL would not use the index.
function olderThanCursor(value: unknown, field: string, source: Source): Sql {
  const [at, id] = readCursor(value, /^(-?\d{1,15}):([ -~]{1,64})$/);
  if (!at) throw refuse(field, 'the nextCursor of an earlier page', value);
  return sql`${source.at} <= ${Number(at)} AND (${source.at} < ${Number(at)} OR ${source.id} < ${id})`;
}

function refuse(field: string, expected: string, value: unknown): Error {
  return new BadRequestException(
    `The audit filter's ${field} must be ${expected}, but is ${show(value)}.`,
  );
}

function show(value: unknown): string {
  return inspect(value, { depth: 0, maxStringLength: 80, maxArrayLength: 5 });
}
