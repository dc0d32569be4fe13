import { type ContextId, ContextIdFactory, type ModuleRef } from '@nestjs/core';
import { REQUEST_CONTEXT_ID } from '@nestjs/core/router/request/request-constants.js';

/** The instances of request-scoped providers that belong to one request, or one call's view of it. */
export class Scope {
  private id?: ContextId;

  constructor(
    private readonly moduleRef: ModuleRef,
    readonly request: object,
  ) {}

  /** Made on first use, as most calls need no scoped provider. */
  get contextId(): ContextId {
    if (this.id) return this.id;
    this.id = ContextIdFactory.getByRequest(this.request, []);
    if (Reflect.get(this.request, REQUEST_CONTEXT_ID)) return this.id;
    Object.defineProperty(this.request, REQUEST_CONTEXT_ID, { value: this.id });
    this.moduleRef.registerRequestByContextId(
      Object.assign(this.request, this.id.payload),
      this.id,
    );
    return this.id;
  }
}
