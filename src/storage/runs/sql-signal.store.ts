import type {
  Checkpoint,
  NewEvent,
  NewRun,
  RetryPlan,
  RunFailure,
  RunRecord,
} from '../../../lib/engine/index.js';
import type { Executor } from '../connections/executor.js';
import type { Database } from '../database.js';
import { payload } from '../payloads/payload.js';
import { sql, type Sql } from '../sql.js';
import { deliverOutbox, runsInOutbox } from './outbox.js';
import { recordApproval } from './record-approval.js';
import { detailText, principalText } from './rows.js';
import { KeyLock } from './run-keys.js';
import { sealOwner } from './seal-owner.js';
import { sendEvent } from './send-event.js';
import { signalRun } from './signal-run.js';
import { insertFollowUps } from './starts.js';

/** What reaches a run from outside its owner: events, answers, a cancellation and a retry. */
export class SqlSignalStore {
  constructor(protected readonly database: Database) {}

  send(event: NewEvent) {
    return sendEvent(this.database, event);
  }

  deliver(runId: string): Promise<void> {
    return deliverOutbox(this.database, runId);
  }

  undelivered(limit: number): Promise<string[]> {
    return runsInOutbox(this.database, limit);
  }

  answer(
    runId: string,
    step: Pick<Checkpoint, 'name' | 'ordinal'>,
    value: string,
    followUps?: NewRun[],
  ) {
    const { database } = this;
    const { now, forUpdate } = database.dialect;
    return database.retryingTransaction(async (tx) => {
      const open = await tx.query(sql`
        SELECT id FROM ${database.table('runs')}
        WHERE id = ${runId} AND ended_at IS NULL AND failure IS NULL AND cancel_requested = 0 ${forUpdate}`);
      if (open.length === 0) return false;
      const matched = await tx.execute(sql`
        UPDATE ${database.table('steps')} SET answer = ${payload(value)}, answered_at = ${now}
        WHERE run_id = ${runId} AND name = ${step.name} AND ordinal = ${step.ordinal}
          AND status = 'waiting' AND answer IS NULL AND (wake_at IS NULL OR wake_at > ${now})`);
      if (matched === 0) return false;
      await recordApproval(database, tx, runId, step.name);
      await sealOwner(database, tx, { id: runId });
      await insertFollowUps(database, tx, followUps);
      return signalRun(database, tx, runId);
    });
  }

  wake(runId: string): Promise<boolean> {
    return signalRun(this.database, this.database, runId);
  }

  cancel(runId: string): Promise<boolean> {
    return signalRun(this.database, this.database, runId, sql`cancel_requested = 1,`);
  }

  async failUnder(grantId: string, failure: RunFailure): Promise<string[]> {
    const { database } = this;
    const open = await database.query<{ id: string }>(sql`
      SELECT id FROM ${database.pagedTable('runs', { grant: grantId })}
      WHERE grant_id = ${grantId} AND ended_at IS NULL AND failure IS NULL AND cancel_requested = 0
      ORDER BY depth`);
    // Asking for a cancel as well is what interrupts a pass that is under way.
    const also = sql`cancel_requested = 1, failure = COALESCE(failure, ${payload(JSON.stringify(failure))}),`;
    for (const { id } of open) await signalRun(database, database, id, also);
    return open.map(({ id }) => id);
  }

  // The run keeps its failure, so its next pass can only undo.
  retryUndo(run: RunRecord): Promise<boolean> {
    return this.reopen(run, sql`deadline_at = NULL`, (tx) =>
      tx.execute(sql`
        DELETE FROM ${this.database.table('steps')}
        WHERE run_id = ${run.id} AND kind = 'undo' AND status = 'failed'`),
    );
  }

  retry(run: RunRecord, { reset, principal, timeout }: RetryPlan): Promise<boolean> {
    const { database } = this;
    const steps = database.table('steps');
    const changes = sql`
      failure = NULL, cancel_requested = 0, grant_id = ${principal.grantId ?? null},
      deadline_at = ${timeout ? sql`${database.dialect.now} + ${timeout}` : sql`NULL`},
      principal = ${principalText({ ...run, principal }, { isEncrypted: database.cipher.isOn })}`;
    return this.reopen(run, changes, async (tx) => {
      await tx.execute(sql`DELETE FROM ${steps} WHERE run_id = ${run.id} AND kind = 'undo'`);
      for (const { name, detail } of reset) {
        await tx.execute(sql`
          UPDATE ${steps}
          SET status = 'reset', attempts = 0, result = NULL, report = NULL, failure = NULL, wake_at = NULL,
            answer = NULL, answered_at = NULL, ended_at = NULL, detail = ${payload(detailText(detail))}
          WHERE run_id = ${run.id} AND name = ${name}`);
      }
    });
  }

  /** Makes an ended run due again, unless it has changed since it was read. */
  private reopen(
    run: RunRecord,
    changes: Sql,
    resetSteps: (tx: Executor) => Promise<unknown>,
  ): Promise<boolean> {
    const { database } = this;
    return database.retryingTransaction(async (tx) => {
      if (run.key !== undefined)
        await (await KeyLock.take(database, tx, run, run.key)).claim({ mayShare: false });
      const matched = await tx.execute(sql`
        UPDATE ${database.table('runs')}
        SET status = 'running', due_at = ${database.dialect.now}, token = NULL, ended_at = NULL, place = NULL,
          undo_status = NULL, takeovers = 0, signals = signals + 1, ${changes}
        WHERE id = ${run.id} AND ended_at = ${run.endedAt} AND signals = ${run.signals}`);
      if (matched === 0) return false;
      await resetSteps(tx);
      return true;
    });
  }
}
