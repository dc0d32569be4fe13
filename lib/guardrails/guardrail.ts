const MARKER = Symbol.for('nest-durable-mcp.GuardrailError');

/** Thrown by a guardrail to refuse a call. The caller sees its message. */
export class GuardrailError extends Error {
  override readonly name = 'GuardrailError';

  constructor(message: string) {
    super(message);
    Object.defineProperty(this, MARKER, { value: true });
  }

  /** Also true across the ESM and CommonJS builds. */
  static override [Symbol.hasInstance](error: unknown): boolean {
    return typeof error === 'object' && error !== null && MARKER in error;
  }
}
