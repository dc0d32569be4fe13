import { Injectable } from '@nestjs/common';
import { Engine } from '../../lib/engine/index.js';
import { isSameCaller } from '../auth/principal.js';
import { Refusal } from '../calls/refusal.js';
import { Arg } from '../catalog/decorators/arg.decorator.js';
import { BuiltIn } from '../catalog/decorators/built-in.decorator.js';
import { McpContext } from '../catalog/decorators/mcp-context.decorator.js';
import { Tool } from '../catalog/decorators/tool.decorator.js';
import type { ToolContext } from '../catalog/tool-context.js';
import { type Run, toRun } from './run.js';

/** The tools with which a caller follows its own runs. */
@Injectable()
@BuiltIn()
export class RunTools {
  constructor(private readonly engine: Engine) {}

  @Tool({
    name: 'run_get',
    description: 'Get the status, steps and output of a workflow run that you started.',
    roles: '*',
    readOnly: true,
  })
  async get(@Arg('runId') runId: string, @McpContext() { principal }: ToolContext): Promise<Run> {
    const snapshot = await this.engine.get(runId);
    if (snapshot && isSameCaller(snapshot.principal, principal)) return toRun(snapshot);
    throw new Refusal('error', 'You have no run with this runId.');
  }
}
