/** Something that an operator should look into. */
export interface HealthProblem {
  code:
    | 'database_unreachable'
    | 'shutting_down'
    | 'backlog'
    | 'runs_stranded'
    | 'runs_held'
    | 'worker_stuck'
    | 'encryption_key_missing'
    | 'listener_failed'
    | 'schedule_failing'
    | 'redis_unreachable'
    | 'remote_down';
  /** It holds no address, id, error text or caller's data, so a public route may show it. */
  message: string;
}

/**
 * The state of this process, and of the runs of all replicas. Counts stop at 10,000. While the
 * status is `down` nothing can be counted, and every figure is 0.
 */
export interface HealthReport {
  /** `down`: this process cannot serve calls. `degraded`: it can, but there are problems. */
  status: 'up' | 'degraded' | 'down';
  problems: HealthProblem[];
  runs: {
    /** How many are ready to go on, and wait for a worker. */
    due: number;
    /** For how long the first of them has waited. */
    oldestDueMs: number;
    /** How many wait for code that this process lacks, held runs included. */
    stranded: number;
  };
  /** How many wait for a decision, and how long the oldest of those counted has waited. */
  approvals: { pending: number; oldestMs: number };
}
