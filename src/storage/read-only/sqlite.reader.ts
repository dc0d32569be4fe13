import { type DataSource, QueryFailedError, type QueryRunner } from 'typeorm';
import { SharedConnection } from '../connections/shared-connection.js';
import { errorCode, errorMessage, isUnavailable } from '../errors.js';
import { QueryError, tooLarge, tooSlow } from './query-error.js';
import { MAX_BYTES, type Reader, type Rows, type Session } from './reader.js';
import type { Statement } from './statement.js';

interface Prepared {
  raw(on: boolean): Prepared;
  safeIntegers(on: boolean): Prepared;
  columns(): { name: string }[];
  all(parameters: unknown[]): unknown[];
  iterate(parameters: unknown[]): Iterable<unknown[]>;
}

interface Native {
  prepare(text: string): Prepared;
  exec(text: string): void;
}

const SERVER_FAULT = /^SQLITE_(BUSY|LOCKED|NOMEM|IOERR|CORRUPT|FULL|CANTOPEN|NOTADB)/;

/**
 * Read-only statements on SQLite. The app shares the one connection, so a transaction that stayed
 * open across an `await` would refuse or undo its writes. Each statement is a transaction of its
 * own instead, and `query_only` is on for just that tick.
 */
export function sqliteReader(dataSource: DataSource): Reader {
  return async (timeout) => new SqliteSession(dataSource, timeout);
}

class SqliteSession implements Session {
  readonly runner: QueryRunner;
  private readonly shared: SharedConnection;

  constructor(
    private readonly dataSource: DataSource,
    private readonly timeout: number,
  ) {
    this.runner = dataSource.createQueryRunner();
    this.shared = new SharedConnection(dataSource, timeout);
  }

  async query({ text }: Statement, given: unknown[] = [], structured = false): Promise<unknown> {
    const parameters = given.map((value) => (typeof value === 'boolean' ? Number(value) : value));
    this.dataSource.logger.logQuery(text, parameters, this.runner);
    const records = await this.readOnly((native) => native.prepare(text).all(parameters)).catch(
      (error: Error) => {
        throw isUnavailable(error) ? error : new QueryFailedError(text, parameters, error);
      },
    );
    return structured ? { raw: records, records } : records;
  }

  // The LIMIT ends the statement: libsql cannot abandon one, and it would keep its lock on the file.
  async read({ text, isQuery }: Statement, limit: number): Promise<Rows<unknown>> {
    const limited = isQuery ? `SELECT * FROM (${text}\n) LIMIT ${limit}` : text;
    try {
      return await this.readOnly((native) => collect(native.prepare(limited), limit, this.timeout));
    } catch (error) {
      if (QueryError.is(error) || isUnavailable(error)) throw error;
      if (SERVER_FAULT.test(String(errorCode(error)))) throw error;
      const message = errorMessage(error);
      if (/^near "(delete|update)"/i.test(message)) {
        throw new QueryError(`${message}. This connection is read-only.`);
      }
      throw new QueryError(message, message.startsWith('no such table') ? 'unreadable' : 'failed');
    }
  }

  async close(): Promise<void> {}

  private readOnly<T>(work: (native: Native) => T): Promise<T> {
    return this.shared.use(async () => {
      const native = Reflect.get(this.dataSource.driver, 'databaseConnection') as Native;
      const [[before]] = native.prepare('PRAGMA query_only').raw(true).all([]) as [[number]];
      native.exec('PRAGMA query_only = 1');
      try {
        return work(native);
      } finally {
        native.exec(`PRAGMA query_only = ${before}`);
      }
    });
  }
}

function collect(prepared: Prepared, limit: number, timeout: number): Rows<unknown> {
  const deadline = performance.now() + timeout;
  const columns = prepared.columns().map(({ name }) => name);
  const rows: unknown[][] = [];
  let bytes = 0;
  for (const row of prepared.raw(true).safeIntegers(true).iterate([])) {
    for (const value of row) bytes += sizeOf(value);
    if (bytes <= MAX_BYTES && rows.length < limit) rows.push(row);
  }
  if (bytes > MAX_BYTES) throw tooLarge();
  if (performance.now() > deadline) throw tooSlow(timeout);
  return { columns, rows };
}

function sizeOf(value: unknown): number {
  return typeof value === 'string'
    ? value.length
    : ((value as ArrayBuffer | null)?.byteLength ?? 8);
}
