import { HttpException } from '@nestjs/common';
import { mergeSubjects } from '../../lib/values/subjects.js';
import { logError } from '../host/log.js';
import type { Attempt, AuditOutcome } from './audit.types.js';

const BY_STATUS: Record<number, AuditOutcome> = { 400: 'invalid', 403: 'denied', 404: 'denied' };

/** The audit row of something that is under way: a call, a decision or an operator's action. */
export class AuditEntry {
  /** Whether its `started` row is committed, so that it may have changed something. */
  hasBegun = false;
  private hasEnded = false;
  private readonly openedAt = performance.now();

  constructor(
    private readonly row: Omit<Attempt, 'outcome'>,
    private readonly write: (attempt: Attempt) => Promise<void>,
  ) {}

  get id(): string {
    return this.row.id;
  }

  get runId(): string | undefined {
    return this.row.runId;
  }

  get subjects(): string[] | undefined {
    return this.row.subjects;
  }

  /** Adds what has been learnt since it was opened. Subjects join those that it has. */
  note(
    facts: Pick<Attempt, 'arguments' | 'sensitive' | 'secretKeys' | 'runId' | 'subjects'>,
  ): void {
    const subjects = mergeSubjects(this.row.subjects, facts.subjects);
    Object.assign(this.row, facts);
    this.row.subjects = subjects;
  }

  /** Commits a `started` row. If this rejects, nothing may be done. */
  async begin(): Promise<void> {
    await this.write({ outcome: 'started', ...this.row });
    this.hasBegun = true;
  }

  /** Commits the outcome, and rejects if it cannot. The first outcome stands. */
  async commit(outcome: AuditOutcome, error?: string): Promise<void> {
    if (this.hasEnded) return;
    this.hasEnded = true;
    const durationMs = performance.now() - this.openedAt;
    await this.write({ durationMs, ...this.row, outcome, error });
  }

  /** The same, but a row that cannot be written is only logged. */
  end(outcome: AuditOutcome, error?: string): Promise<void> {
    return this.commit(outcome, error).catch((cause: unknown) =>
      logError(`${this.row.tool ?? 'Request'} ${this.id} could not be recorded`, cause),
    );
  }

  /** Ends it with an error, and throws that. */
  async fail(error: unknown): Promise<never> {
    const outcome = error instanceof HttpException ? BY_STATUS[error.getStatus()] : undefined;
    await this.end(outcome ?? 'error', (error as Error).message);
    throw error;
  }
}
