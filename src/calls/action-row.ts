import { HttpException } from '@nestjs/common';
import { newId } from '../../lib/values/id.js';
import type { Attempt, AuditOutcome } from '../audit/index.js';
import { type Caller, provenance } from '../auth/caller.js';

const OUTCOMES: Record<number, AuditOutcome> = { 400: 'invalid', 403: 'denied', 404: 'denied' };

/** The `started` row of what a person does that is no tool call, such as deciding an approval. */
export function actionRow({ principal, request }: Caller, action: string, args: unknown): Attempt {
  return {
    id: newId(),
    at: new Date(),
    outcome: 'started',
    tool: action,
    principalId: principal.id,
    tenant: principal.tenant,
    arguments: args,
    ...provenance(request),
  };
}

/** The outcome of an action that has thrown. */
export function outcomeOf(error: unknown): AuditOutcome {
  return (error instanceof HttpException && OUTCOMES[error.getStatus()]) || 'error';
}
