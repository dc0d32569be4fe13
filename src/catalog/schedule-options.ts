import type { Duration } from '../../lib/values/duration.js';
import type { PrincipalInput } from '../options/auth-options.js';

/**
 * A workflow's `schedule` option. It takes either `cron` or `every`.
 *
 * Replicas agree through the database and use its clock. If one dies while it starts a run, another
 * takes over after 5 seconds, or after `workflows.lease` if that is shorter. Each start is audited
 * under `principal`.
 */
export interface ScheduleOptions {
  /** Five fields, six with seconds first, or a name such as `@daily`. */
  cron?: string;
  /** An interval of at least a second. It counts from 1970 in UTC, so `'1h'` is on the hour. */
  every?: Duration;
  /** The IANA time zone of `cron`. Default `'UTC'`. */
  timezone?: string;
  /**
   * The input of each run. Startup fails if the workflow would refuse it, or if its `key` or
   * `concurrency.key` cannot use it.
   */
  input?: object;
  /** Whose runs they are. Their steps call tools with these roles and scopes. */
  principal: PrincipalInput;
  /** Whether an occurrence starts a run while the previous one's is open. Default `'skip'`. */
  overlap?: 'skip' | 'allow';
  /** Whether the latest of the occurrences that passed while the app was down is made up for. Default `'once'`. */
  missed?: 'once' | 'skip';
}
