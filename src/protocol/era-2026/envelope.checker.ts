import {
  classifyInboundRequest,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  LOG_LEVEL_META_KEY,
  PROTOCOL_VERSION_META_KEY,
} from '@modelcontextprotocol/server';
import { sameJson } from '../../../lib/schema/plain.js';
import { RESERVED } from '../http/plain-request.js';

const KEYS: string[] = [
  PROTOCOL_VERSION_META_KEY,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  LOG_LEVEL_META_KEY,
];
const MAX_KEPT = 256;
const MAX_LENGTH = 4096;

/** Remembers the envelopes that the SDK has found valid, as a client sends the same every time. */
export class EnvelopeChecker {
  private readonly valid = new Set<string>();
  private latest?: unknown[];

  /** Whether the reserved keys of a request's `_meta` are a valid envelope and nothing else. */
  accepts(meta: Record<string, unknown>): boolean {
    const keys = Object.keys(meta).filter((key) => key.startsWith(RESERVED));
    if (!keys.every((key) => KEYS.includes(key))) return false;
    const envelope = KEYS.map((key) => meta[key]);
    if (sameJson(this.latest, envelope)) return true;
    const text = textOf(keys.map((key) => [KEYS.indexOf(key), meta[key]]));
    if (text === undefined || !this.isValid(text, meta)) return false;
    this.latest = envelope;
    return true;
  }

  private isValid(text: string, meta: Record<string, unknown>): boolean {
    if (this.valid.has(text)) return true;
    const body = { jsonrpc: '2.0', id: 0, method: 'tools/list', params: { _meta: meta } };
    if (classifyInboundRequest({ httpMethod: 'POST', body }).kind !== 'modern') return false;
    if (this.valid.size >= MAX_KEPT) this.valid.clear();
    this.valid.add(text);
    return true;
  }
}

// Nothing for what is too long to keep, or nested too deeply to be written out.
function textOf(envelope: unknown): string | undefined {
  try {
    const text = JSON.stringify(envelope);
    return text.length <= MAX_LENGTH ? text : undefined;
  } catch {
    return undefined;
  }
}
