import { Transform } from 'class-transformer';

/** A transform in this group never runs, because nothing asks for the group. */
export const SENSITIVE_GROUP = 'nest-durable-mcp:sensitive';

/**
 * Masks a DTO field in the audit log and in every view. The method still receives its value.
 *
 * @example
 * class PayDto {
 *   @Sensitive()
 *   @IsCreditCard()
 *   card: string;
 * }
 */
export function Sensitive(): PropertyDecorator {
  // Mapped types copy only validator and transformer metadata, and a validator would whitelist.
  return Transform(({ value }): unknown => value, { groups: [SENSITIVE_GROUP] });
}
