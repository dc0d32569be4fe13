import type { QueryRunner } from 'typeorm';

/** Lends out a connection on which no transaction of anyone else's is open. */
export interface Connections {
  /** `work` must send its one statement, or begin its transaction, before it awaits anything. */
  use<T>(work: (runner: QueryRunner) => Promise<T>): Promise<T>;
}
