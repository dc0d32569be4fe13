import {
  DefaultValuePipe,
  ParseArrayPipe,
  ParseBoolPipe,
  ParseDatePipe,
  ParseEnumPipe,
  ParseFloatPipe,
  ParseIntPipe,
  ParseUUIDPipe,
} from '@nestjs/common';
import type { ArgOptions, ArgType } from '../decorators/arg.decorator.js';
import type { Pipe } from './parameter.js';

/** The fields in which Nest's pipes keep what they were given. */
interface PipeFields {
  options?: { optional?: boolean; items?: ArgType; default?: unknown };
  enumType?: ArgOptions['enum'];
  defaultValue?: unknown;
}

const HINTS: [abstract new (...args: never[]) => unknown, (pipe: PipeFields) => ArgOptions][] = [
  [ParseIntPipe, () => ({ type: 'integer' })],
  [ParseFloatPipe, () => ({ type: 'number' })],
  [ParseBoolPipe, () => ({ type: 'boolean' })],
  [ParseDatePipe, () => ({ type: Date })],
  [ParseUUIDPipe, () => ({ type: { type: 'string', format: 'uuid' } })],
  [ParseEnumPipe, (pipe) => ({ enum: pipe.enumType })],
  [ParseArrayPipe, (pipe) => ({ type: 'array', items: pipe.options?.items ?? 'string' })],
];

/** What Nest's own pipes on a parameter say about it, as `@Arg` would say it. */
export function pipeHints(pipes: Pipe[]): ArgOptions {
  const hints: ArgOptions = {};
  for (const pipe of pipes) {
    const instance: unknown = typeof pipe === 'function' ? Object.create(pipe.prototype) : pipe;
    const fields = instance as PipeFields;
    const hint = HINTS.find(([type]) => instance instanceof type)?.[1];
    if (instance instanceof DefaultValuePipe) {
      hints.optional = true;
      if (['string', 'number', 'boolean'].includes(typeof fields.defaultValue))
        hints.default = fields.defaultValue;
    }
    if (!hint) continue;
    Object.assign(hints, hint(fields));
    hints.optional ??= Boolean(fields.options?.optional ?? fields.options?.default);
  }
  return hints;
}
