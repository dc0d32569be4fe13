import { Logger } from '@nestjs/common';
import { map, type Observable, Subject } from 'rxjs';
import { newId } from '../../lib/values/id.js';
import type { Principal } from '../../lib/values/principal.js';
import { realAddress } from '../host/stand-in-address.js';
import type { HttpRequest } from '../options/auth-options.js';
import { type Database, type JoinedCall, sql } from '../storage/index.js';
import { AuditEntry } from './audit-entry.js';
import { kindOfAction } from './audit-kind.js';
import { findRecords, tallyRecords } from './audit-query.js';
import { type AuditRow, toRecord, toRow } from './audit-row.js';
import { auditInsert, auditWrites, insertRows } from './audit-writes.js';
import type {
  Attempt,
  AuditFilter,
  AuditOutcome,
  AuditPage,
  AuditRecord,
  Tally,
} from './audit.types.js';
import { FloodFolder } from './flood-folder.js';
import { GuardedObservable } from './guarded-observable.js';

const MAX_UNFINISHED = 10_000;
const UNREPORTED = auditWrites(() => {});

/** The module's `audit` option, with its defaults filled in. */
interface AuditLogOptions {
  /** Keys to redact, beyond the usual ones. */
  redact: string[];
}

/** Who has acted and through which request, as far as either is known. */
interface Source {
  principal?: Principal;
  request?: HttpRequest;
}

/** Writes and reads the audit table. */
export class AuditLog {
  private readonly logger = new Logger('McpAudit');
  private readonly committed = new Subject<AuditRow>();
  private readonly writes = auditWrites((row) => this.committed.next(row));
  private readonly floods = new FloodFolder();
  private readonly unfinished = new Set<string>();

  /** Every row that this process commits. Each subscriber gets a copy of its own. */
  readonly events: Observable<AuditRecord> = new GuardedObservable(
    this.committed.pipe(map(toRecord)),
    (error) => this.logger.error('A subscriber to AuditService.events failed', stackOf(error)),
  );

  constructor(
    private readonly database: Database,
    private readonly options: AuditLogOptions | false,
  ) {}

  get isOn(): boolean {
    return this.options !== false;
  }

  /** Opens the row of whatever is audited. Nothing is written until it begins or ends. */
  open({ principal, request }: Source, facts: Partial<Attempt>, joined?: JoinedCall): AuditEntry {
    // Express works out the address anew each time that it is read.
    if (!this.options) request = undefined;
    const trace = /^[\da-f]{2}-([\da-f]{32})-/.exec(String(request?.headers.traceparent ?? ''));
    const row = {
      principalId: principal?.id,
      tenant: principal?.tenant,
      grantId: principal?.grantId,
      client: principal?.client ?? request?.headers['user-agent'],
      ip: realAddress(request?.ip),
      ...facts,
      kind: facts.kind ?? kindOfAction(facts.tool),
      id: facts.id ?? newId(),
      at: new Date(),
      traceId: facts.traceId ?? trace?.[1],
    };
    return new AuditEntry(row, (attempt) =>
      joined ? this.recordIn(joined, attempt) : this.record(attempt),
    );
  }

  /** Records a request that ends before anything is begun for it, and gives the row's id. */
  async refuse(
    source: Source,
    outcome: AuditOutcome,
    error: string,
    what?: string | { action: string },
  ): Promise<string> {
    const facts =
      typeof what === 'object' ? { tool: what.action } : { tool: what, kind: 'call' as const };
    const entry = this.open(source, { ...facts, durationMs: undefined });
    await entry.end(outcome, error);
    return entry.id;
  }

  /**
   * Resolves once the attempt is committed, and rejects when it could not be. An attempt whose id
   * has been recorded before replaces that row as a whole.
   */
  async record(attempt: Attempt): Promise<void> {
    if (!this.options) return;
    // An attempt that has a row must finish in it, or that row would stay `started`.
    const folded = this.unfinished.delete(attempt.id) ? undefined : this.floods.fold(attempt);
    if (attempt.outcome === 'started') this.remember(attempt.id);
    const row = toRow(folded?.attempt ?? attempt, this.options.redact, folded?.count);
    await this.database.write(this.writes, row);
  }

  /** For a row that is committed with something else: how to `write` it, and to `report` it afterwards. */
  prepare(attempt: Attempt) {
    const row = toRow(attempt, this.options ? this.options.redact : []);
    const insert = row.subjects?.length ? undefined : auditInsert;
    return { row, insert, write: insertRows, report: () => this.committed.next(row) };
  }

  /** One page of rows, newest first. Those from before the log was turned off are still found. */
  find(filter: AuditFilter = {}): Promise<AuditPage> {
    return findRecords(this.database, filter);
  }

  /** Counts the newest `limit` rows that match, by outcome and by span of time. */
  tally(filter: AuditFilter & { limit: number }, spanMs: number): Promise<Tally[]> {
    return tallyRecords(this.database, filter, spanMs);
  }

  /** Writes a row in the app's transaction, and reports it if the commit has kept it. */
  private async recordIn(joined: JoinedCall, attempt: Attempt): Promise<void> {
    if (!this.options) return;
    const row = toRow(attempt, this.options.redact);
    await joined.run((database) => database.write(UNREPORTED, row));
    joined.afterCommit(() => {
      if (!this.committed.observed) return;
      this.database
        .query(sql`SELECT id FROM ${this.database.table('audit')} WHERE id = ${row.id}`)
        .then((kept) => kept.length > 0 && this.committed.next(row))
        .catch((error: unknown) => this.logger.error(`Row ${row.id} was not read`, stackOf(error)));
    });
  }

  private remember(id: string): void {
    this.unfinished.add(id);
    if (this.unfinished.size <= MAX_UNFINISHED) return;
    const [oldest] = this.unfinished;
    if (oldest) this.unfinished.delete(oldest);
  }
}

function stackOf(error: unknown): unknown {
  return (error as { stack?: string } | null | undefined)?.stack ?? error;
}
