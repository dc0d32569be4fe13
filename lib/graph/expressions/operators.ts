import { own } from '../../schema/plain.js';
import type { BinaryOperator, UnaryOperator } from './tree.js';
import { overload, type Overload } from './overloads.js';
import { equals, exact, toKey } from './values.js';

function arithmetic(compute: (left: number, right: number) => number): Overload {
  return overload(['number', 'number'], 'number', ([left, right]) => exact(compute(left, right)));
}

function ordering(test: <T extends number | string>(left: T, right: T) => boolean): Overload[] {
  return [
    overload(['number', 'number'], 'boolean', ([left, right]) => test(left, right)),
    overload(['string', 'string'], 'boolean', ([left, right], budget) => {
      budget.spendOnText(Math.min(left.length, right.length));
      return test(left, right);
    }),
  ];
}

/** Every operator that evaluates all of its operands. */
export const OPERATORS: Record<BinaryOperator | UnaryOperator, Overload[]> = {
  '+': [
    arithmetic((left, right) => left + right),
    overload(['string', 'string'], 'string', ([left, right], budget) => {
      budget.spendOnText(left.length + right.length);
      return left + right;
    }),
    overload(['array', 'array'], 'array', ([left, right], budget) => {
      budget.spend(left.length + right.length);
      return left.concat(right);
    }),
  ],
  '-': [arithmetic((left, right) => left - right)],
  '*': [arithmetic((left, right) => left * right)],
  '/': [arithmetic((left, right) => left / right)],
  '%': [arithmetic((left, right) => left % right)],
  '<': ordering((left, right) => left < right),
  '<=': ordering((left, right) => left <= right),
  '>': ordering((left, right) => left > right),
  '>=': ordering((left, right) => left >= right),
  '==': [
    overload(['any', 'any'], 'boolean', ([left, right], budget) => equals(left, right, budget)),
  ],
  '!=': [
    overload(['any', 'any'], 'boolean', ([left, right], budget) => !equals(left, right, budget)),
  ],
  in: [
    overload(['any', 'array'], 'boolean', ([value, list], budget) =>
      list.some((item) => equals(value, item, budget)),
    ),
    overload(
      ['any', 'object'],
      'boolean',
      ([key, map], budget) => own(map, toKey(key, budget)) !== undefined,
    ),
  ],
  '!_': [overload(['boolean'], 'boolean', ([value]) => !value)],
  '-_': [overload(['number'], 'number', ([value]) => exact(-value))],
};
