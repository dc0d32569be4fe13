import { EngineError, type RunAddress, toKey } from '../../../lib/engine/index.js';
import type { CheckedCall } from '../../calls/call.js';
import { StageError } from '../../calls/failure.js';
import { Refusal } from '../../calls/refusal.js';
import { isRecord } from '../../options/rules.js';

/** The open run of a workflow that has a key. */
export interface RunTarget {
  /** With or without its prefix. */
  workflow: string;
  /** Text of 1 to 10,000 characters, or a whole number, which becomes text. */
  key: string | number;
  /** The tenant of the run's principal. Without one, only a run that has none is found. */
  tenant?: string | null;
}

/** The key of the run that a call starts, if its workflow has one. It throws to refuse the call. */
export function keyOf({ tool, invocation }: CheckedCall): string | undefined {
  if (!tool.options.key) return undefined;
  try {
    const key: unknown = tool.options.key(invocation.validated);
    // It is refused below, and its rejection must not end the process.
    if (key instanceof Promise) key.catch(() => undefined);
    return toKey(key, `The key of ${tool.info.name}`);
  } catch (error) {
    if (EngineError.is(error)) throw new Refusal('invalid', error.message, { status: 400 });
    throw new StageError('validate', invocation, error);
  }
}

/** Checks a target that the app's code has given. */
export function toAddress(target: RunTarget, toolName: (name: string) => string): RunAddress {
  if (!isRecord(target) || typeof target.workflow !== 'string')
    throw new EngineError('invalid_value', "Give a run's id, or { workflow, key, tenant }.");
  const { workflow, key, tenant } = target;
  return {
    workflow: toolName(workflow),
    key: toKey(key, 'key'),
    tenant: tenant === undefined || tenant === null ? undefined : toKey(tenant, 'tenant'),
  };
}
