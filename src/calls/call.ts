import { newId } from '../../lib/values/id.js';
import type { Attempt, AuditOutcome } from '../audit/index.js';
import { type Caller, provenance } from '../auth/caller.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import type { Invocation } from './invocation.js';
import { sensitiveIn } from './sensitive.js';

/** The way back to the client while its call runs. The protocol provides it. */
export interface ClientChannel {
  progress(progress: number, total?: number, message?: string): void;
}

/** A request to call a tool. */
export interface CallRequest {
  caller: Caller;
  name: string;
  /** As they were sent. */
  arguments: unknown;
  channel?: ClientChannel;
}

/** One attempt to call a tool, and what has been learnt of it on its way down the pipeline. */
export class Call {
  readonly id = newId();
  tool?: CatalogTool;
  invocation?: Invocation;
  /** The arguments as the audit log is to have them. */
  arguments: unknown;
  /** The paths in them that it is to mask, once they are known. */
  sensitive?: string[][];
  idempotencyKey?: string;
  runId?: string;
  /** What a 4xx from the app's code means at this point of the pipeline. */
  stage: 'denied' | 'invalid' | 'error' = 'denied';
  /** Whether the call has a `started` row, and so may have changed something. */
  started = false;
  private readonly at = new Date();
  private readonly began = performance.now();
  private controller?: AbortController;

  constructor(readonly request: CallRequest) {
    this.arguments = request.arguments;
  }

  get abortController(): AbortController {
    return (this.controller ??= new AbortController());
  }

  /** Throws once the call has been given up, so that nothing begins after its caller has been told. */
  checkTime(): void {
    this.controller?.signal.throwIfAborted();
  }

  /** The call's audit row. */
  attempt(outcome: AuditOutcome, error?: string): Attempt {
    const { caller, name } = this.request;
    return {
      id: this.id,
      at: this.at,
      outcome,
      error,
      principalId: caller.principal.id,
      tenant: caller.principal.tenant,
      tool: name,
      arguments: this.arguments,
      sensitive: this.sensitive ?? (this.tool && sensitiveIn(this.arguments, this.tool)),
      durationMs: outcome === 'started' ? undefined : Math.round(performance.now() - this.began),
      runId: this.runId,
      ...provenance(caller.request),
    };
  }
}
