import { Body, Controller, HttpCode, Post, RequestMethod, Sse, UseFilters } from '@nestjs/common';
import { AgentsService } from 'nest-durable-mcp/agents';
import { CurrentUser, Roles } from '../auth/auth.decorators.js';
import type { User } from '../auth/user.js';
import { AgentErrorFilter } from './agent-error.filter.js';
import { SupportAgent } from './support.agent.js';
import { QuestionDto } from './support.dto.js';

/** The support agent, for a chat page. */
@Roles('clerk', 'manager')
@UseFilters(AgentErrorFilter)
@Controller('support')
export class SupportController {
  constructor(private readonly agents: AgentsService) {}

  @Post()
  @HttpCode(200)
  ask(@Body() question: QuestionDto, @CurrentUser() { sub: id, roles }: User) {
    return this.agents.invoke(SupportAgent, question, { principal: { id, roles } });
  }

  // Not a GET: an EventSource reconnects when a stream ends, and each request starts a run.
  @Sse('stream', { method: RequestMethod.POST })
  @HttpCode(200)
  stream(@Body() question: QuestionDto, @CurrentUser() { sub: id, roles }: User) {
    return this.agents.stream(SupportAgent, question, { principal: { id, roles } });
  }
}
