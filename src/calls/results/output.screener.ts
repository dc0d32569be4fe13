import { Injectable } from '@nestjs/common';
import type { JsonValue } from '../../../lib/values/json.js';
import { serialize } from '../../../lib/values/serialize.js';
import { hasSecrets, withoutSecrets } from '../../auth/restored.js';
import type { CatalogTool } from '../../catalog/catalog-tool.js';
import type { Call } from '../call.js';
import type { ClientChannel } from '../elicitation/client-channel.js';
import { type GuardedCall, GuardrailRunner } from '../stages/guardrail.runner.js';
import type { CallResult, DataResult } from './reply.js';
import type { Content } from './tool-result.js';

/** Sends a client notices while its call runs. */
export type Notifier = Pick<ClientChannel, 'progress' | 'log'>;

/** Passes what leaves a tool through the output guardrails. A blocked value is a `Refusal`. */
@Injectable()
export class OutputScreener {
  constructor(private readonly guardrails: GuardrailRunner) {}

  /** Whether there are guardrails for what leaves a tool. */
  hasAny(tool: CatalogTool): boolean {
    return this.guardrails.hasAny('output', tool);
  }

  async result(result: CallResult, call: GuardedCall): Promise<CallResult> {
    // A notice names a place in the result, whose keys may be data.
    if (result.notices?.length) {
      const screen = (notice: string) => this.text(notice, call).catch(() => 'The result was cut.');
      result = { ...result, notices: await Promise.all(result.notices.map(screen)) };
    }
    if (!('content' in result)) return this.data(result, call);
    const content: Content[] = [];
    for (const part of result.content) content.push(await this.part(part, call));
    return { ...result, content };
  }

  /** For a value that is JSON already, such as a run's output. */
  async value(value: unknown, call: GuardedCall): Promise<unknown> {
    return (await this.data({ value: value as JsonValue, notices: [] }, call)).value;
  }

  /** A guardrail may replace text with any value, which is then given as JSON. */
  async text(text: string, call: GuardedCall): Promise<string> {
    const checked = await this.guardrails.check('output', text, call);
    return typeof checked === 'string' ? checked : JSON.stringify(checked);
  }

  /** An error's message that is blocked gives way to the reason. */
  message(message: string, call: GuardedCall): Promise<string> {
    return this.text(message, call).catch(
      (refusal: Error) => `The error's message is withheld: ${refusal.message}`,
    );
  }

  /** The way to tell a call's client of its progress and its log. What is blocked is not sent. */
  notifier(call: GuardedCall & Pick<Call, 'request' | 'notices'>): Notifier | undefined {
    const { channel, caller } = call.request;
    const isScreened = this.hasAny(call.tool) || hasSecrets(caller.request);
    if (!channel || !isScreened) return channel;
    const hide = <T>(value: T) => withoutSecrets(value, caller.request);
    return {
      log: (level, data) =>
        call.notices.add(async () => channel.log(level, await this.value(hide(data), call))),
      progress: (progress, total, message) => {
        if (!channel.wantsProgress) return;
        call.notices.add(async () => {
          const shown = message && (await this.text(hide(message), call).catch(() => undefined));
          channel.progress(progress, total, shown);
        });
      },
    };
  }

  private async data(data: DataResult, call: GuardedCall): Promise<DataResult> {
    const { value, notices } = data;
    const checked =
      value === undefined ? value : await this.guardrails.check('output', value, call);
    if (checked === value) return data;
    const replaced = serialize(checked);
    return { value: replaced.value ?? null, notices: [...notices, ...replaced.notices] };
  }

  private async part(part: Content, call: GuardedCall): Promise<Content> {
    if (part.type === 'text') return { ...part, text: await this.text(part.text, call) };
    if (part.type !== 'resource' || !('text' in part.resource)) return part;
    const text = await this.text(part.resource.text, call);
    return { ...part, resource: { ...part.resource, text } };
  }
}
