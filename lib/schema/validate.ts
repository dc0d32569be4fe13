import { validateDto } from './dto/validate-dto.js';
import { conforms } from './json/ajv.js';
import { isStandardSchema, validateStandard } from './standard-schema.js';
import type { Checked, SchemaSource } from './types.js';

/**
 * Validates a repaired value by its source's own rules. Gives a DTO's instance, a Standard Schema's
 * output, or for a JSON Schema the value itself. What the app's own transforms throw is passed on.
 */
export async function validate(source: SchemaSource, value: unknown): Promise<Checked> {
  if (isStandardSchema(source)) return validateStandard(source, value);
  if (typeof source === 'function') return validateDto(source, value);
  return { value, problems: conforms(source, value) };
}
