import { newId } from '../../../lib/values/id.js';
import { AuditLog, AuditService } from '../../../src/audit/index.js';

/** An audit log on a database, with short ways to write to it and to read all of it. */
export function auditOn(database, options: any = { redact: ['iban'], retention: 1 }) {
  const log = new AuditLog(database, options);
  const service = new AuditService(log);
  const record = (fields = {}) =>
    log.record({ id: newId(), at: new Date(), outcome: 'ok', ...fields });
  const all = async (filter = {}) => (await service.find({ limit: 1000, ...filter })).items;
  return { database, service, record, all };
}
