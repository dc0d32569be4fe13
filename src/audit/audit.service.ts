import type { Observable } from 'rxjs';
import type { AuditLog } from './audit-log.js';
import type { AuditFilter, AuditPage, AuditRecord } from './audit.types.js';

/**
 * The audit log, for the app's own trusted code: it checks no roles and no tenant.
 *
 * @example
 * const { items, nextCursor } = await this.audit.find({ tool: 'orders_refund', outcome: 'denied' });
 */
export class AuditService {
  /**
   * Rows as this process commits them. A row that changes is sent again under the same id.
   * An error in a subscriber is logged, and affects no call.
   */
  readonly events: Observable<AuditRecord>;

  /** @internal */
  constructor(private readonly log: AuditLog) {
    this.events = log.events;
  }

  /** One page of rows, newest first. A bad filter is refused with a `BadRequestException`. */
  find(filter?: AuditFilter): Promise<AuditPage> {
    return this.log.find(filter);
  }
}
