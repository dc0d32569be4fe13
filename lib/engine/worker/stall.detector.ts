import type { EngineOptions } from '../options.js';
import type { StallWatch } from '../steps/pass-context.js';
import type { RunRecord } from '../store/records.js';
import type { LeaseRenewer } from './lease.renewer.js';

const MAX_KNOWN = 1000;
const MAX_NAMED = 10;

interface StepCall {
  run: RunRecord;
  step: string;
}

/**
 * Finds the steps that block the event loop for longer than a lease. When one runs again, every
 * lease of this process is first made long enough, so that neither it nor its neighbours are lost.
 */
export class StallDetector implements StallWatch {
  /** The longest stall in milliseconds: of a workflow's step that caused one, or a run's that may have. */
  private readonly known = new Map<string, number>();
  private readonly inFlight = new Set<StepCall>();
  private noticedAt = 0;

  constructor(
    private readonly renewer: LeaseRenewer,
    private readonly options: Pick<EngineOptions, 'lease' | 'log'>,
  ) {
    renewer.onTick = () => this.check();
  }

  prepare(run: RunRecord, step: string): Promise<() => void> | undefined {
    const stall = this.known.size > 0 ? this.longestStallOf({ run, step }) : 0;
    return stall ? this.renewer.lengthen(2 * stall + this.options.lease) : undefined;
  }

  watch(run: RunRecord, step: string): () => void {
    const call = { run, step };
    this.inFlight.add(call);
    return () => {
      this.check(call);
      this.inFlight.delete(call);
    };
  }

  // A step that ends before any timer has had its turn is most likely the one that kept them waiting.
  private check(ended?: StepCall): void {
    const now = performance.now();
    const stall = Math.min(this.renewer.silence, now - this.noticedAt);
    if (stall < this.options.lease) return;
    this.noticedAt = now;
    if (this.known.size >= MAX_KNOWN) this.known.clear();
    if (ended) this.remember(keyOf(ended.run.workflow, ended.step), stall);
    for (const { run, step } of this.inFlight) this.remember(keyOf(run.id, step), stall);
    const others = [...this.inFlight].filter((call) => call !== ended);
    const more = others.length > MAX_NAMED ? ` and ${others.length - MAX_NAMED} more` : '';
    this.options.log(
      `The event loop was blocked for about ${Math.round(stall)} ms, which is longer than the lease` +
        (ended ? `, until ${describe(ended)} ended. ` : '. ') +
        (others[0]
          ? `In flight: ${others.slice(0, MAX_NAMED).map(describe).join(', ')}${more}. `
          : '') +
        "Other replicas may have repeated this process's steps. " +
        'Move the work to a worker thread, or raise workflows.lease.',
    );
  }

  private remember(key: string, stall: number): void {
    this.known.set(key, Math.max(stall, this.known.get(key) ?? 0));
  }

  private longestStallOf({ run, step }: StepCall): number {
    const stalls = [run.workflow, run.id].map((owner) => this.known.get(keyOf(owner, step)) ?? 0);
    return Math.max(...stalls);
  }
}

function keyOf(owner: string, step: string): string {
  return `${owner}\n${step}`;
}

function describe({ run, step }: StepCall): string {
  return `step '${step.trim()}' of run ${run.id}`;
}
