import type { RunContext, StepOptions } from '../../../lib/engine/index.js';
import type { Invocation } from '../../calls/invocation/invocation.js';
import type { ApprovalAsker } from '../approvals/approval.asker.js';
import type { ApprovalRequest } from '../approvals/approval.js';
import { GATE_STEPS } from '../approvals/gate-steps.js';
import type { InputOptions, WorkflowContext } from '../workflow-context.js';
import { postponeOrThrow } from './postpone-or-throw.js';
import { inputAsk } from './questions.js';
import type { RunCaller } from './run-caller.js';
import type { StepCaller } from './step.caller.js';

/** One pass over a run, as this package's own workflows get it. */
export interface RunPass {
  wf: WorkflowContext;
  run: RunContext;
  caller: RunCaller;
}

const CALLER = Symbol('caller');
// One getter for all: V8 keeps whatever a literal's own getter refers to until its next full collection.
const PRINCIPAL = {
  enumerable: true,
  configurable: true,
  get(this: { [CALLER]: RunCaller }) {
    return this[CALLER].current.principal;
  },
};

/** A workflow's context for one pass. Its members can be destructured. */
export function createContext(
  run: RunContext,
  caller: RunCaller,
  invocation: Invocation,
  calls: StepCaller,
  approvals: ApprovalAsker,
): WorkflowContext {
  const { runId, version, step, transaction, sleep, event } = run;
  const { feedsModel } = invocation.tool;
  // The steps of an agent or a draft are this package's own, and follow from what the run has recorded.
  if (!invocation.tool.takesInternals) run.guardHistory(Object.values(GATE_STEPS.workflow));

  const checkRetry = (childId: string) => caller.act((now) => calls.checkChildRetry(now, childId));
  // The caller is restored each time, since a token that was minted for it may be short-lived.
  const child = (name: string, workflow: string, input?: object, options?: StepOptions) =>
    run.child(
      name,
      {
        start: (parent) => caller.act((now) => calls.startChild(now, workflow, input, parent, run)),
        checkRetry: (childId) => checkRetry(childId).catch(postponeOrThrow(run)),
        read: (output) =>
          calls.readChild(
            caller.current,
            workflow,
            output,
            runId,
            feedsModel ? (input ?? {}) : undefined,
          ),
        readError: (message) => calls.readChildError(caller.current, workflow, message, runId),
      },
      options,
    );
  const call = (name: string, tool: string, args?: object, options?: StepOptions) =>
    calls.startsRun(tool)
      ? // A run has retries of its own, and a tool may gain an approval after its callers were written.
        child(name, tool, args, withoutAttempts(options))
      : run.hostStep(
          name,
          (context) => caller.act((now) => calls.call(now, tool, args, run, context, feedsModel)),
          options,
        );
  const input = (name: string, options: InputOptions<unknown>) =>
    run.ask(name, inputAsk(name, options));

  const approval = (name: string, request: ApprovalRequest) =>
    approvals.ask({ run, caller, invocation }, name, request);

  const context = {
    approval,
    runId,
    version,
    scheduledAt: run.scheduledAt === undefined ? undefined : new Date(run.scheduledAt),
    step,
    transaction,
    sleep,
    event,
    child,
    call,
    input,
  };
  Object.defineProperty(context, CALLER, { value: caller });
  // The engine knows only that results are data. Their types are the workflow's to state.
  return Object.defineProperty(context, 'principal', PRINCIPAL) as unknown as WorkflowContext;
}

function withoutAttempts({
  retry: _retry,
  timeout: _timeout,
  ...options
}: StepOptions = {}): StepOptions {
  return options;
}
