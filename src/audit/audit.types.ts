/** Every way in which an attempt can stand. */
export const AUDIT_OUTCOMES = [
  'started',
  'ok',
  'error',
  'invalid',
  'denied',
  'unauthenticated',
  'unknown_tool',
  'rate_limited',
  'blocked',
  'pending',
  'cancelled',
  'timeout',
] as const;

/**
 * How an attempt ended, or `started` while it has not. After `pending`, the run's `end` row or the
 * repeated call has the result. `cancelled` means that the client gave up or the run was cancelled.
 * A decision that came too late is `error`, and an approval's expiry is `timeout`.
 */
export type AuditOutcome = (typeof AUDIT_OUTCOMES)[number];

/** Every kind of row. */
export const AUDIT_KINDS = ['call', 'execution', 'end', 'decision', 'action'] as const;

/**
 * What a row records: a `call`, the `execution` of a tool that has an `approval`, the `end` of a
 * run that outlasted its call, a `decision` on an approval, or an `action` such as an export. An
 * `end` row is committed together with the run's end, and a retried run gets another. Rows of 0.1.0
 * get their kind when they are read, so a repeated call on stdio may show as an `execution`.
 */
export type AuditKind = (typeof AUDIT_KINDS)[number];

/** One row of the audit log. What is not known is `null`. */
export interface AuditRecord {
  /** The id of the call. */
  id: string;
  at: Date;
  kind: AuditKind;
  /** What it is about, as the tool's `subjects` and those of its run say. */
  subjects: string[];
  outcome: AuditOutcome;
  /**
   * How many attempts the row stands for: 1, except in a flood. Then the row shows only what its
   * attempts share, and the time of the first. Counts are exact. Each minute, a process writes 60
   * full rows for each of the two flood outcomes, and at most 61 counted ones.
   */
  count: number;
  principalId: string | null;
  tenant: string | null;
  /** The grant under which an agent acted as the principal. `client` is then its name. */
  grantId: string | null;
  /**
   * A tool's name, `resource:<name>`, `prompt:<name>`, or one of the last two after `complete:`.
   * An unknown resource has its URI, without the query. Like `principalId` and `tenant`, a value
   * over 255 characters ends in a digest, and `find` still matches it.
   */
  tool: string | null;
  /**
   * With secrets redacted, and as rewritten by any guardrail. A decision has
   * `{ approvalId, approved, comment }`, unless its route refused it. Arguments over 64 KiB, or
   * over 2 KiB for `unauthenticated` and `rate_limited`, become `{ $notice, $partial }`. A draft,
   * the values of a patch to one, and the arguments of an unknown prompt are masked whole.
   */
  arguments: unknown;
  /** Why it was refused or failed, in at most 4,000 characters. */
  error: string | null;
  /** For an `end` row, it counts from the start of the run. */
  durationMs: number | null;
  runId: string | null;
  /** The caller can choose it. */
  client: string | null;
  ip: string | null;
  /** The caller can choose it. */
  traceId: string | null;
}

/** Which rows to find. Every field given must match exactly, and `null` finds rows without one. */
export interface AuditFilter {
  principalId?: string | null;
  tenant?: string | null;
  grantId?: string | null;
  tool?: string | null;
  outcome?: AuditOutcome;
  /** The only filter without an index. */
  kind?: AuditKind;
  /** Rows that have this among their subjects. */
  subject?: string;
  runId?: string | null;
  /** Rows at or after this time. */
  from?: Date;
  /** Rows before this time. */
  to?: Date;
  /** From 1 to 1000. Defaults to 50. */
  limit?: number;
  /** The `nextCursor` of the page before. Rows that arrive meanwhile do not shift the pages. */
  cursor?: string;
}

/** Rows, newest first. */
export interface AuditPage {
  items: AuditRecord[];
  /** Absent on the last page. */
  nextCursor?: string;
}

/** The rows of one outcome in one span of time. Times are epoch milliseconds. */
export interface Tally {
  /** When the span begins. */
  span: number;
  outcome: AuditOutcome;
  attempts: number;
  rows: number;
  oldest: number;
}

/** One attempt, as the pipeline reports it: not yet redacted or cut. */
export interface Attempt {
  id: string;
  at: Date;
  /** Default `call`. */
  kind?: AuditKind;
  subjects?: string[];
  outcome: AuditOutcome;
  principalId?: string;
  tenant?: string;
  grantId?: string;
  tool?: string;
  arguments?: unknown;
  /** Paths into `arguments` whose values are secret. */
  sensitive?: string[][];
  /** More keys to mask in JSON inside `error`. */
  secretKeys?: () => string[];
  error?: string;
  durationMs?: number;
  runId?: string;
  client?: string;
  ip?: string;
  traceId?: string;
}
