import { Injectable } from '@nestjs/common';
import { nearest } from '../../lib/schema/index.js';
import { AuditLog } from '../audit/index.js';
import type { CatalogTool } from '../catalog/catalog-tool.js';
import { Catalog } from '../catalog/catalog.js';
import { Call, type CallRequest } from './call.js';
import { Checks } from './checks.js';
import { Executor } from './executor.js';
import { failure, logError, masked } from './failure.js';
import { Listing } from './listing.js';
import { Refusal } from './refusal.js';
import type { Ending } from './run-launcher.js';
import { sensitiveIn } from './sensitive.js';

/** The one way that every call to a tool takes. */
@Injectable()
export class Pipeline {
  constructor(
    private readonly catalog: Catalog,
    private readonly listing: Listing,
    private readonly checks: Checks,
    private readonly executor: Executor,
    private readonly audit: AuditLog,
  ) {}

  /** Never throws. The call's audit row is committed by the time it answers. */
  async call(request: CallRequest): Promise<Ending> {
    const call = new Call(request);
    const ending = await this.attempt(call).catch((error: unknown) => failure(call, error));
    return this.recorded(call, ending);
  }

  private async attempt(call: Call): Promise<Ending> {
    const { checks } = this;
    checks.limits(call);
    const tool = await this.find(call);
    checks.access(call, tool);
    const args = checks.repair(call, tool);
    await checks.guards(call, tool, args);
    await checks.validateAndAuthorize(call, tool);
    if (!tool.info.readOnly) await this.announce(call);
    return this.executor.execute(call, tool);
  }

  private async find(call: Call): Promise<CatalogTool> {
    const { name, caller } = call.request;
    call.tool = this.catalog.get(name);
    call.sensitive = sensitiveIn(call.arguments, call.tool ? [call.tool] : this.catalog.all());
    if (call.tool?.info.expose) return call.tool;
    const visible = await this.listing.toolsFor(caller);
    const guess = nearest(
      name,
      visible.map(({ info }) => info.name),
    );
    const hint = guess ? ` Did you mean ${guess}?` : '';
    throw new Refusal('unknown_tool', `Unknown tool: ${name.slice(0, 128)}.${hint}`);
  }

  private async announce(call: Call): Promise<void> {
    try {
      await this.audit.record(call.attempt('started'));
      call.started = true;
    } catch (error) {
      logError(`Call ${call.id} could not be recorded`, error);
      throw new Refusal(
        'error',
        `The call could not be recorded, so it did not run. Try again. The call id is ${call.id}.`,
      );
    }
  }

  private async recorded(call: Call, ending: Ending): Promise<Ending> {
    try {
      await this.audit.record(call.attempt(ending.outcome, ending.error));
    } catch (error) {
      // Data does not leave without a row. Work that was done has one, and is reported as done.
      if (!call.started && !ending.reply.isError) return masked(call, error);
      logError(`Call ${call.id} ended as ${ending.outcome}, which could not be recorded`, error);
    }
    return ending;
  }
}
