import { Transform } from 'class-transformer';

/** A transform in this group never runs, because nothing asks for the group. */
export const SENSITIVE_GROUP = 'nest-durable-mcp:sensitive';

/**
 * Masks a DTO field in the audit log and in every view. The method still receives its value.
 * Subclasses and mapped types keep the mark, and it does not change what a `ValidationPipe` accepts.
 * A dictionary or a field with `@Transform` that holds a sensitive field is masked whole, and so is
 * a recursive branch below its third level.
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
