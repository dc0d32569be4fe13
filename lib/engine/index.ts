export { Engine, type StartRequest } from './engine.js';
export { EngineError, type EngineErrorCode } from './engine-error.js';
export type { EngineOptions, WorkflowDefinition } from './options.js';
export type {
  Checkpoint,
  RunEnd,
  RunFailure,
  RunHistory,
  RunRecord,
  RunStatus,
  StepFailure,
} from './records.js';
export type { RunSnapshot, StepSnapshot } from './snapshot.js';
export type { ClaimRequest, Fence, LeaseTerms, NewRun, RunStore } from './store.js';
export type { StepContext, StepOptions, WorkflowContext } from './workflow-context.js';
