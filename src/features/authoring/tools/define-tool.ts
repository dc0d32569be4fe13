import type { JsonSchema } from '../../../../lib/schema/index.js';
import {
  type Caller,
  type CheckedCall,
  refuseAnonymous,
  type Registration,
  type ToolOptions,
} from '../../../extension/index.js';

/** An authoring tool, less its roles. */
export type AuthoringTool = Omit<Registration, 'origin'> & {
  /** Whether `runRoles` may call it too. */
  isForRunners?: boolean;
};

type Properties = Record<string, JsonSchema>;

interface Definition<Args> extends ToolOptions {
  name: string;
  isForRunners?: boolean;
  handle: (args: Args, caller: Caller, call: CheckedCall) => unknown;
}

/** Describes a tool whose handler needs only its arguments and its caller. */
export function defineTool<Args>({
  isForRunners,
  handle,
  ...options
}: Definition<Args>): AuthoringTool {
  return {
    options,
    isForRunners,
    takesInternals: true,
    handler(args: Args, call: CheckedCall) {
      const { caller } = call.request;
      if (!isForRunners) refuseAnonymous(caller.principal, 'writing workflows');
      return handle(args, caller, call);
    },
  };
}

/** The schema of an object with these required and optional properties, and no others. */
export function taking(needed: Properties, optional: Properties = {}): JsonSchema {
  const properties = { ...needed, ...optional };
  const required = Object.keys(needed);
  return { type: 'object', properties, required, additionalProperties: false };
}

/** The id of a draft, an artifact or a deployment. */
export function idSchema(description: string): JsonSchema {
  return { type: 'string', pattern: '^[A-Za-z0-9_-]{1,64}$', description };
}

/** A revision or a version. */
export function numberSchema(description: string): JsonSchema {
  return { type: 'integer', minimum: 1, maximum: 2 ** 31 - 1, description };
}

/**
 * Arguments for other tools. They are masked whole in this call's audit row, since only those
 * tools know which are secret, and each has a row of its own.
 */
export function passedOn(description: string): JsonSchema {
  return { type: 'object', additionalProperties: true, description, writeOnly: true };
}

/** The arguments of a tool that lists. */
export const PAGING: Properties = {
  limit: { type: 'integer', minimum: 1, maximum: 200, default: 50 },
  cursor: { type: 'string', maxLength: 64, description: 'The nextCursor of the page before' },
};
