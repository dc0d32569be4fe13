/** The options of `McpTester.check`. */
export interface CheckOptions {
  /** The lock file. Default `'mcp.lock.json'`, in the working directory. */
  lock?: string;
  /** Accepts the app as it is now, and writes the lock file if it has changed. `HELD` still fails. */
  update?: boolean;
  /** Also replays the database's open runs against the code. It executes no step. */
  runs?: boolean;
}

/** A difference from the lock file, or runs that the code would hold. */
export interface CheckFinding {
  /** `CHANGED` is harmless, such as a change of wording. The others fail the check. */
  kind: 'BREAKING' | 'WIDENED' | 'NEW' | 'HELD' | 'CHANGED';
  /** A tool's name, or words such as `resource order` or `McpModule`. */
  subject: string;
  message: string;
  /** What to do about it. */
  advice: string;
  /** For `HELD`: how many runs, and the ids of a few. */
  runs?: { count: number; ids: string[] };
}

/** The result of a check. */
export interface CheckReport {
  /** Whether there are no findings. */
  ok: boolean;
  /** The lock file, as it was named. */
  lock: string;
  /** Whether the lock file was written. */
  updated: boolean;
  findings: CheckFinding[];
  /** The differences that fail nothing: harmless ones, and with `update` those that were accepted. */
  changes: CheckFinding[];
  /** What the check could not see, in sentences. */
  unseen: string[];
  /** How many open runs were replayed, if that was asked for. */
  checkedRuns?: number;
}
