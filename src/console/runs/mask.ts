import { fit } from '../../../lib/values/fit.js';
import { redact } from '../../../lib/values/redact.js';
import { serialize } from '../../../lib/values/serialize.js';
import { sensitiveIn } from '../../calls/sensitive.js';
import type { Catalog } from '../../catalog/catalog.js';
import { isRecord } from '../../options/rules.js';

const VALUE_BYTES = 32 * 1024;

/** Takes the secrets out of what runs have stored, and cuts what is large. */
export class Mask {
  private readonly keys: string[];

  constructor(
    private readonly catalog: Catalog,
    redactedKeys: readonly string[],
  ) {
    // Any step's result may hold any tool's arguments, as an agent's turn does.
    const paths = catalog.all().flatMap(({ sensitive }) => sensitive);
    const names = paths.flatMap((path) => path.findLast((part) => part !== '*') ?? []);
    this.keys = [...new Set([...redactedKeys, ...names])];
  }

  value(value: unknown, maxBytes = VALUE_BYTES, paths?: string[][]): unknown {
    const json = serialize(redact(value, { keys: this.keys, paths })).value;
    if (json === undefined) return undefined;
    const { value: part, notice } = fit(json, maxBytes);
    return notice
      ? { $notice: `This is only the start of it, cut to ${maxBytes} bytes.`, $partial: part }
      : json;
  }

  /** Of a workflow that is gone, nothing says which values are secret, so all are masked. */
  input(workflow: string, input: unknown): unknown {
    const tool = this.catalog.get(workflow);
    const everything = isRecord(input) ? Object.keys(input).map((key) => [key]) : [[]];
    return this.value(input, VALUE_BYTES, tool ? sensitiveIn(input, tool) : everything);
  }

  text(text: string): string {
    return redact(text, { keys: this.keys }) as string;
  }
}
