import { isRecord } from '../options/rules.js';

/** Whether a value can be a request's id, or a progress token. */
export function isId(value: unknown): boolean {
  return typeof value === 'string' || Number.isSafeInteger(value);
}

/** Whether a message says of itself that it is of the 2026 era. */
export function claims2026(message: unknown): boolean {
  if (!isRecord(message)) return false;
  const meta = isRecord(message.params) ? message.params._meta : undefined;
  if (isRecord(meta) && 'io.modelcontextprotocol/protocolVersion' in meta) return true;
  return message.method === 'server/discover';
}

/** How long a message may be. A client that escapes all but ASCII sends up to three times the bytes. */
export function messageBytes(argumentBytes: number): number {
  return argumentBytes * 3 + 65_536;
}

/** What the sender of a longer one is told. */
export function tooLarge(argumentBytes: number): string {
  return `The request is too large: arguments may have ${argumentBytes} bytes.`;
}
