export { GuardrailError } from './guardrail.js';
export { PiiGuardrail, type PiiGuardrailOptions } from './pii.guardrail.js';
export type { PiiKind } from './pii-detectors.js';
export {
  PromptInjectionGuardrail,
  type PromptInjectionGuardrailOptions,
} from './prompt-injection.guardrail.js';
