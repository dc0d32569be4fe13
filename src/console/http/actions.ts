import { HttpException, Injectable } from '@nestjs/common';
import { newId } from '../../../lib/values/id.js';
import { type Attempt, AuditLog, type AuditOutcome } from '../../audit/index.js';
import { type Caller, provenance } from '../../auth/caller.js';
import { logError } from '../../calls/failure.js';

/** What the audit log names the things that an operator does. */
export const ACTIONS = {
  cancel: 'console_run_cancel',
  retry: 'console_run_retry',
  export: 'console_audit_export',
} as const;

const OUTCOMES: Record<number, AuditOutcome> = { 400: 'invalid', 404: 'denied' };

/** One action's row in the audit log. */
export class Action {
  private hasEnded = false;

  constructor(
    private readonly audit: AuditLog,
    readonly row: Attempt,
  ) {}

  /** Rejects if the row cannot be written, and then nothing may be done. */
  begin(): Promise<void> {
    return this.audit.record(this.row);
  }

  /** The first outcome stands. */
  async end(outcome: AuditOutcome, error?: string): Promise<void> {
    if (this.hasEnded) return;
    this.hasEnded = true;
    const { row } = this;
    await this.audit
      .record({ ...row, outcome, error, durationMs: Date.now() - row.at.getTime() })
      .catch((cause: unknown) => logError(`Action ${row.id} could not be recorded`, cause));
  }

  /** Records an error, and throws it. */
  async fail(error: unknown): Promise<never> {
    const outcome = (error instanceof HttpException && OUTCOMES[error.getStatus()]) || 'error';
    await this.end(outcome, (error as Error).message);
    throw error;
  }
}

/** Puts what operators do in the audit log. */
@Injectable()
export class Actions {
  constructor(private readonly audit: AuditLog) {}

  open({ principal, request }: Caller, tool: string, args: unknown): Action {
    return new Action(this.audit, {
      id: newId(),
      at: new Date(),
      outcome: 'started',
      tool,
      principalId: principal.id,
      tenant: principal.tenant,
      arguments: args,
      ...provenance(request),
    });
  }
}
