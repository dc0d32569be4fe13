import { BadRequestException, Inject, Injectable } from '@nestjs/common';
import { AuditLog } from '../../audit/index.js';
import * as is from '../../options/rules.js';
import { SETTINGS, type Settings } from '../../options/settings.js';
import { Database, type ErasureTarget } from '../../storage/index.js';
import { EraserRegistry } from './eraser.registry.js';
import { Erasure, type ErasureReport } from './erasure.js';

/** What the audit log names an erasure. */
const ERASE = 'privacy:erase';

/** Whose data to erase: a subject's or a principal's. */
export type ErasureSelector = (
  { subject: string; principalId?: never } | { principalId: string | number; subject?: never }
) & {
  /** Required in an app with tenants. `null` stands for the data that has none. */
  tenant?: string | number | null;
};

const isName = (value: unknown) =>
  typeof value === 'string' ? value.trim() !== '' : Number.isFinite(value);
const name = is.must('a string that is not empty, or a number', isName);
const selectorRule = is.shape({ subject: is.text, principalId: name, tenant: is.or(null, name) });

/**
 * Erases what the module keeps about someone. It checks no roles, so guard whatever route exposes it.
 *
 * @example
 * const { openRuns } = await this.privacy.erase({ subject: 'customer:42', tenant });
 */
@Injectable()
export class PrivacyService {
  /** @internal */
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly database: Database,
    private readonly audit: AuditLog,
    private readonly erasers: EraserRegistry,
  ) {}

  /**
   * Blanks the matching audit rows, and deletes the matching ended runs, threads, stored results,
   * deduplicated calls and grants. It is safe to repeat. A bad selector is a `BadRequestException`.
   * A run matches a subject if it has it, or made a call that has it. Of that run's audit rows, those
   * with only other subjects stay. The relatives of an open run are kept until it ends.
   */
  async erase(selector: ErasureSelector): Promise<ErasureReport> {
    const target = this.targetOf(selector);
    // The row must not name who was erased.
    const by = 'subject' in target ? 'subject' : 'principalId';
    const tenant = target.tenant ?? undefined;
    const entry = this.audit.open({}, { tool: ERASE, tenant, arguments: { by } });
    await entry.begin();
    const report = await new Erasure(this.database, target, this.erasers.all())
      .perform()
      .catch(async (error: unknown) => {
        await entry.end('error', 'The erasure was cut short. Repeat it.');
        throw error;
      });
    entry.note({ arguments: { by, ...report, openRuns: report.openRuns.length } });
    await entry.end('ok');
    return report;
  }

  private targetOf(selector: ErasureSelector): ErasureTarget {
    const faults = this.faultsIn(selector);
    if (faults.length > 0) throw new BadRequestException(`Nothing was erased. ${faults.join(' ')}`);
    const given = selector.tenant ?? null;
    const tenant = given === null ? null : String(given);
    return selector.subject === undefined
      ? { principalId: String(selector.principalId), tenant }
      : { subject: selector.subject, tenant };
  }

  private faultsIn(selector: unknown): string[] {
    const choose = 'Give either a subject or a principalId.';
    if (!is.isRecord(selector)) return [choose];
    const unset = Object.keys(selector).filter((key) => selector[key] === undefined);
    const faults = [...unset.map((key) => `${key} is undefined.`), ...selectorRule(selector, '')];
    if ('subject' in selector === 'principalId' in selector) faults.push(choose);
    if (this.settings.auth.tenant && !('tenant' in selector))
      faults.push('The app has tenants, so give a tenant, or null for the data that has none.');
    return faults;
  }
}
