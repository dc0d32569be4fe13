import { Inject, Injectable } from '@nestjs/common';
import { repair } from '../../../lib/schema/index.js';
import { CONTAINER_VALUES, exceeds } from '../../../lib/values/measure.js';
import type { CatalogTool } from '../../catalog/catalog-tool.js';
import { ToolCatalog } from '../../catalog/registry/tool.catalog.js';
import type { Arguments } from '../../host/request-view.js';
import { SETTINGS, type Settings } from '../../options/settings.js';
import type { Call } from '../call.js';
import { requestProblems } from '../invocation/request-problems.js';
import { Refusal, refuseProblems } from '../refusal.js';
import { everythingIn, secretKeys, sensitiveIn } from '../sensitive.js';
import { GuardrailRunner } from './guardrail.runner.js';
import { judgeNulls } from './null-arguments.js';

/** The stages that look at a call's arguments as JSON, and decide what the audit log may show. */
@Injectable()
export class ArgumentChecker {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly catalog: ToolCatalog,
    private readonly guardrails: GuardrailRunner,
  ) {}

  /**
   * Gives the refusal of arguments that are too large to be looked at. Others go in the audit row as
   * they were sent, unless an input guardrail has yet to say whether they may.
   */
  receive({ request, tool, audit }: Call): Refusal | undefined {
    const excess = this.excessOf(request.arguments);
    if (excess || this.guardrails.hasAny('input', tool)) return excess;
    const sensitive = tool ? sensitiveIn(request.arguments, tool) : this.unknownPaths(request);
    // Until the arguments have been repaired, any of them may be a file.
    audit.note({
      arguments: request.arguments,
      sensitive: tool?.uploads ? everythingIn(request.arguments) : sensitive,
    });
    return undefined;
  }

  /** Mends what models often get wrong, and refuses what does not fit the tool's schema. */
  repair(
    { audit, request }: Call,
    tool: CatalogTool,
    args: unknown,
  ): { args: Arguments; remarks: string[] } {
    const ignored = request.origin === 'client' ? this.settings.ignoredArguments : [];
    const { value, problems, nulls = [] } = repair(tool.info.inputSchema, args, ignored);
    refuseProblems(problems);
    // JSON that was sent as text has only now got its depth.
    const excess = this.excessOf(value);
    if (excess) {
      audit.note({ arguments: undefined });
      throw excess;
    }
    refuseProblems(requestProblems(tool, value as Arguments));
    return { args: value as Arguments, remarks: judgeNulls(tool, nulls) };
  }

  /** The arguments as the input guardrails leave them, if there are any. */
  screen(call: Call, tool: CatalogTool, args: Arguments): Promise<Arguments> | undefined {
    if (!this.guardrails.hasAny('input', tool)) return undefined;
    const checking = this.guardrails.check('input', args, { ...call, tool });
    return checking.then((checked) => this.repair(call, tool, checked).args);
  }

  /** A mistyped name may be meant for any tool. Of any other thing, nothing says what is secret. */
  private unknownPaths({ method = 'tools/call', arguments: args }: Call['request']): string[][] {
    if (method !== 'tools/call') return args === undefined ? [] : everythingIn(args);
    const tools = this.catalog.all();
    const files = tools.flatMap(({ uploads = [] }) => uploads.map(({ name }) => [name]));
    return [
      ...tools.flatMap((each) => each.sensitive),
      ...files,
      ...secretKeys(tools).map((key) => [key]),
    ];
  }

  private excessOf(args: unknown): Refusal | undefined {
    const { argumentBytes: bytes, argumentValues: values, depth } = this.settings.limits;
    const excess = exceeds(args, { bytes, depth, values });
    if (!excess) return undefined;
    const fault = {
      bytes: `are larger than the limit of ${bytes} bytes`,
      depth: `nest deeper than the limit of ${depth} levels`,
      values: `have more than ${values} values, where an object or a list counts as ${CONTAINER_VALUES}`,
    }[excess];
    return new Refusal('invalid', `The arguments ${fault}.`);
  }
}
