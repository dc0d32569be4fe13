import { QueryError } from './query-error.js';
import type { Flavour } from './reader.js';
import { scan, type Scanned } from './scan.js';

const QUERY = /^[ (]*(select|with|values|table)\b/;
const EXPLAIN =
  /^explain\b ?(\((?! ?(select|with|values|table)\b)[^()]*\) ?)?((analy[sz]e|verbose|extended|query plan|format ?= ?\w+) ?){0,3}/;
// MySQL ends a number, and \N, without a space.
const INTO = /(?<![a-z_$])into\b|\\ninto\b/;

/** Built-in functions that act outside the transaction, read the server's files, or run text as SQL. */
const SIDE_EFFECTS: Record<Flavour, RegExp> = {
  postgres: new RegExp(
    '^(set_config|setseed|dblink.*|lo_(import|export)|query_to_xml.*|ts_(stat|rewrite)|' +
      'pg_(try_)?advisory_.*|pg_(terminate|cancel)_backend|pg_(read|ls|file|create|drop|copy|logical|backup|log)_.*|' +
      'pg_stat_(file|.*reset.*)|pg_replication_.*|pg_wal_replay_.*|pg_(start|stop)_backup|' +
      'pg_(reload_conf|rotate_logfile|switch_wal|promote))$',
  ),
  mysql: /^(load_file|get_lock|release_lock|release_all_locks|sys_exec|sys_eval)$/,
  sqlite: /^(load_extension|fts3_tokenizer|readfile|writefile|pragma_optimize)$/,
};

/** One statement that begins as a read. The database still has to keep it from writing. */
export interface Statement extends Scanned {
  /** False for EXPLAIN and SHOW, which no cursor or subquery can hold. */
  isQuery: boolean;
}

/** Throws a `QueryError` unless `source` is one statement that cannot end the transaction. */
export function readStatement(source: string, flavour: Flavour): Statement {
  if (source.includes('\0')) throw new QueryError('The SQL contains a NUL character.');
  const scanned = scan(source, flavour);
  const [code = '', ...rest] = scanned.code.replace(/\s+/g, ' ').trim().split(';');
  if (rest.some((part) => part.trim() !== ''))
    throw new QueryError('Send one statement at a time.');
  const canShow = flavour !== 'sqlite';
  if (!QUERY.test(code.replace(EXPLAIN, '')) && !(canShow && /^show\b/.test(code))) {
    throw new QueryError(
      `This connection is read-only. Send a SELECT, WITH, VALUES${canShow ? ', SHOW' : ''} or EXPLAIN SELECT.`,
    );
  }
  if (INTO.test(code))
    throw new QueryError('This connection is read-only, so INTO is not allowed.');
  checkParentheses(code);
  return { ...scanned, code, isQuery: QUERY.test(code) };
}

/** The further checks for SQL that the app did not write. */
export function refuseSideEffects({ code, quotedNames, text }: Statement, flavour: Flavour): void {
  const names = [...(code.match(/[a-z_][\w$]*/g) ?? []), ...quotedNames];
  const found = names.find((name) => SIDE_EFFECTS[flavour].test(name));
  if (found) throw new QueryError(`${found} is not allowed: it does more than read tables.`);
  if (flavour === 'mysql' && text.includes('/*+')) {
    throw new QueryError('Optimizer hints are not allowed, since they can lift the timeout.');
  }
}

function checkParentheses(code: string): void {
  let depth = 0;
  for (const character of code) {
    if (character === '(') depth++;
    if (character === ')' && --depth < 0) break;
  }
  if (depth !== 0) throw new QueryError('The parentheses do not match.');
}
