import { Inject, Injectable } from '@nestjs/common';
import { exceeds } from '../../../lib/values/measure.js';
import { ToolCatalog } from '../../catalog/registry/tool.catalog.js';
import type { Arguments } from '../../host/request-view.js';
import { isRecord } from '../../options/rules.js';
import { SETTINGS, type Settings } from '../../options/settings.js';
import type { Caller } from '../../auth/caller.js';
import { type CatalogTool, startsRun } from '../../catalog/catalog-tool.js';
import type { Filing } from '../../storage/index.js';
import type { CheckedCall } from '../call.js';
import { Pipeline } from '../pipeline.js';
import { cutResult } from './cut-result.js';
import { type CallResult, type DataResult, fieldsOf, noticed } from './reply.js';
import { ResultKeeper } from './stored/result.keeper.js';
import { ADVICE_BYTES, type Source, STORED_BYTES } from './stored/stored-result.js';

const STORABLE = { bytes: STORED_BYTES, depth: Infinity };

type Screen = (result: CallResult) => Promise<CallResult>;

/** The tool whose `results` apply, and what a reader must have the rights to. */
interface Subject {
  tool: CatalogTool;
  sources: () => Source[];
  filing: Filing;
}

/** Brings a result down to what a client or a model can take, by storing or cutting it. What is for code stays whole. */
@Injectable()
export class ReplyFitter {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly pipeline: Pipeline,
    private readonly catalog: ToolCatalog,
    private readonly keeper: ResultKeeper,
  ) {}

  /** `screen` passes a result through the output guardrails, if there are any. */
  fit(call: CheckedCall, result: CallResult, screen?: Screen): CallResult | Promise<CallResult> {
    const { request, tool } = call;
    const { caller, isForModel = false } = request;
    const isFitted = isForModel || this.pipeline.takes(request, 'fitReply');
    // Each message of a prompt has been fitted already.
    if (!isFitted || 'roles' in result) return screen ? screen(result) : result;
    if (tool.showsRuns && 'value' in result) return this.fitRun(call, result);
    const sources = () =>
      [{ tool, arguments: call.arguments }, ...call.tried].map((each) =>
        this.keeper.sourceOf(each.tool, each.arguments),
      );
    const isTool = tool.info.kind === 'tool' || tool.info.kind === 'workflow';
    return this.within(
      result,
      caller,
      isForModel,
      isTool ? { tool, sources, filing: call.audit } : undefined,
      screen,
    );
  }

  /** The same for a run as it is shown, which has been screened. */
  async fitRun({ request, tool, audit }: CheckedCall, shown: DataResult): Promise<DataResult> {
    if (!this.pipeline.takes(request, 'fitReply')) return shown;
    const { runId, workflow } = isRecord(shown.value) ? shown.value : {};
    const own = this.catalog.get(workflow as string);
    // A list of runs has pages of its own.
    const subject =
      typeof runId === 'string'
        ? { tool: own && startsRun(own) ? own : tool, sources: () => [{ runId }], filing: audit }
        : undefined;
    return (await this.within(shown, request.caller, false, subject)) as DataResult;
  }

  /** The screened output of a child, as its parent's model gets it. */
  async fitOutput(
    caller: Caller,
    tool: CatalogTool,
    input: Arguments,
    output: DataResult,
    filing: Filing,
  ): Promise<unknown> {
    const sources = () => [this.keeper.sourceOf(tool, input)];
    return forModel(await this.within(output, caller, true, { tool, sources, filing }));
  }

  private within(
    result: CallResult,
    { principal }: Caller,
    isForAgent: boolean,
    subject?: Subject,
    screen?: Screen,
  ): CallResult | Promise<CallResult> {
    const { resultBytes, checkpointBytes } = this.settings.limits;
    const maxBytes = isForAgent ? Math.max(checkpointBytes - 2 * ADVICE_BYTES, 2) : resultBytes;
    const isLong = (each: CallResult) =>
      subject && this.keeper.isLong(subject.tool, each, maxBytes);
    const shorten = (each: CallResult, isScreened = true) => {
      if (!subject || !isLong(each)) return cutResult(each, maxBytes);
      const keeping = {
        principal,
        tool: subject.tool,
        sources: subject.sources(),
        filing: subject.filing,
        isForAgent,
        maxBytes,
      };
      return this.keeper.keep(each, { ...keeping, isScreened });
    };
    const isStored = Boolean(isLong(result)) && !exceeds(fieldsOf(result), STORABLE);
    if (!screen) return shorten(result, isStored);
    return isStored ? screen(result).then(shorten) : cutAndScreen(result, shorten, screen);
  }
}

// What will not be stored is cut first, which spares the guardrails what nobody will read.
async function cutAndScreen(
  result: CallResult,
  shorten: (result: CallResult, isScreened?: boolean) => CallResult | Promise<CallResult>,
  screen: Screen,
): Promise<CallResult> {
  const part = await shorten(result, false);
  const screened = await screen(part);
  // A guardrail may have made it longer.
  return screened === part || part !== result ? screened : shorten(screened);
}

/** A result that has been fitted for an agent's model, as its step gives it. */
export function forModel(result: CallResult): unknown {
  if ('content' in result) return { content: result.content };
  return result.notices.length > 0 ? noticed(result) : result.value;
}
