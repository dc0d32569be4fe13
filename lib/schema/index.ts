export { isDto } from './dto/fields.js';
export { Sensitive } from './dto/sensitive.decorator.js';
export { sensitiveNames } from './dto/sensitive-names.js';
export { mayBeAlias, noteCompiler } from './dto/swc-output.js';
export { transformedFields } from './dto/transformer-metadata.js';
export { applyWhitelist } from './dto/whitelist.js';
export { conforms } from './json/ajv.js';
export { fromDraft04, withOpenObjects } from './json/foreign.js';
export { OWN_DEFAULT } from './marks.js';
export { nearest } from './nearest.js';
export { copyPlain, defined } from './plain.js';
export { formatPath, type Path, problemAt } from './problems.js';
export { project } from './project.js';
export { repair } from './repair/repair.js';
export { SchemaError } from './schema.error.js';
export { sensitivePaths } from './sensitive-paths.js';
export { isStandardSchema } from './standard-schema.js';
export { toJsonSchema, toSchemaAsRead, toValueSchema } from './to-json-schema.js';
export type {
  DtoClass,
  InputReading,
  JsonSchema,
  Problem,
  SchemaSource,
  StandardSchema,
  Validation,
} from './types.js';
export { validate } from './validate.js';
