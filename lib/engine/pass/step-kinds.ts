import type { HostStepContext, RunContext } from '../run-context.js';
import type { StepOptions } from '../step-options.js';
import { runAttempts } from './attempts.js';
import { CHECKS } from './check-step.js';
import { awaitChild } from './child-step.js';
import type { Slot } from './slot.js';
import type { Steps } from './steps.js';
import { transactionOf } from './transaction.js';
import { awaitAnswer, awaitEvent, sleep } from './wait-steps.js';

type StepMethods = Pick<
  RunContext,
  'step' | 'hostStep' | 'transaction' | 'sleep' | 'event' | 'ask' | 'child'
>;
type StepFunction = (step: HostStepContext) => unknown;

/** Performs a step that is a function. */
export function callFunction(slot: Slot, fn: StepFunction, maxBytes?: number): Promise<void> {
  const guarded: StepFunction = async (step) => {
    await step.begin();
    return fn(step);
  };
  return runAttempts(slot, async (attempt) => {
    const value = await attempt.race(slot.options.atMostOnce ? guarded : fn);
    await slot.finish(slot.completion(value, maxBytes));
  });
}

/** The methods of a run's context that ask for steps. */
export function stepMethods(steps: Steps): StepMethods {
  const checking =
    (fn: unknown, kind: 'step' | 'transaction', options: StepOptions = {}) =>
    () => {
      CHECKS.callback(fn, 'What follows its name');
      CHECKS[kind](options, 'Its options');
    };
  return {
    step: (name, fn, options) =>
      steps.request({
        name,
        kind: 'step',
        options,
        check: checking(fn, 'step', options),
        perform: (slot) => callFunction(slot, fn),
      }),
    hostStep: (name, fn, options) =>
      steps.request({
        name,
        kind: 'step',
        options,
        check: checking(fn, 'step', options),
        perform: (slot) => callFunction(slot, fn, slot.pass.options.valueBytes),
      }),
    transaction: (name, fn, options) =>
      steps.request({
        name,
        kind: 'step',
        options,
        check: checking(fn, 'transaction', options),
        perform: (slot) => runAttempts(slot, transactionOf(slot, fn)),
      }),
    sleep: (name, duration) =>
      steps.request({
        name,
        kind: 'sleep',
        check: () => CHECKS.duration(duration, 'Its duration'),
        perform: (slot) => sleep(slot, duration),
      }),
    event: (name, options = {}) =>
      steps.request({
        name,
        kind: 'event',
        check: () => CHECKS.event(options, 'Its options'),
        perform: (slot) => awaitEvent(slot, [options.on ?? name].flat(), options.timeout),
      }),
    ask: (name, ask) =>
      steps.request({
        name,
        kind: ask.kind,
        check: () => CHECKS.duration(ask.timeout ?? 0, 'timeout'),
        perform: (slot) => awaitAnswer(slot, ask),
      }),
    child: (name, child, options = {}) =>
      steps.request({
        name,
        kind: 'child',
        options,
        read: child.read,
        check: () => CHECKS.child(options, 'Its options'),
        perform: (slot) => awaitChild(slot, child),
      }),
  };
}
