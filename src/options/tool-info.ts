import type { JsonSchema } from '../../lib/schema/index.js';

/** A tool as `authorize` and `ToolRegistry` describe it. */
export interface ToolInfo {
  readonly name: string;
  readonly kind: 'tool' | 'workflow' | 'resource' | 'prompt';
  readonly title?: string;
  readonly description: string;
  readonly inputSchema: JsonSchema;
  readonly outputSchema?: JsonSchema;
  readonly roles?: readonly string[] | '*';
  readonly scopes?: readonly string[];
  readonly readOnly?: boolean;
  readonly destructive?: boolean;
  readonly idempotent?: boolean;
  /** Present when a person with one of these roles may have to approve a call. */
  readonly approval?: { readonly roles: readonly string[] };
  /** Present when only a client that takes tasks may call it. */
  readonly task?: 'required';
  /** Whether it is on the endpoint. */
  readonly expose: boolean;
}
