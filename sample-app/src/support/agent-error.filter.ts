import { BadGatewayException, Catch, type ArgumentsHost } from '@nestjs/common';
import { BaseExceptionFilter } from '@nestjs/core';
import { AgentError } from 'nest-durable-mcp/agents';

/** Tells the caller why a run failed, in place of a bare 500. */
@Catch(AgentError)
export class AgentErrorFilter extends BaseExceptionFilter {
  override catch({ code, message, runId }: AgentError, host: ArgumentsHost): void {
    super.catch(new BadGatewayException({ code, message, runId }), host);
  }
}
