import type { ToolOptions } from '../../extension/index.js';

type Strings = Record<string, string>;

/** What holds for every tool of a remote. Schemas may be 2020-12, draft-07, -06 or -04. */
export interface RemotePolicy extends Pick<
  ToolOptions,
  'roles' | 'scopes' | 'timeout' | 'approval' | 'rateLimit' | 'guardrails'
> {
  /** The only tools to take, by the remote's names for them. Default: all. */
  tools?: readonly string[];
  /** Lists its tools, or those named, on this app's endpoint. Default false. */
  expose?: boolean | readonly string[];
  /**
   * Believes a tool that calls itself read-only or idempotent, and so may repeat it. Default false.
   * The claims are `readOnlyHint` and `idempotentHint`. If the answer to such a call is lost, the
   * call is sent once more.
   */
  trustHints?: boolean;
  /** Sends the trace's `baggage` with each call. It may say who the caller is. Default false. */
  sendBaggage?: boolean;
}

/** A server that is reached over Streamable HTTP. */
export interface HttpRemote extends RemotePolicy {
  url: string;
  /** This app's own credentials. A function is called for each request. */
  headers?: Strings | (() => Strings | Promise<Strings>);
  command?: never;
}

/** A server that runs as a child process. */
export interface StdioRemote extends RemotePolicy {
  /** Runs without a shell, and writes to the app's stderr. */
  command: string;
  args?: readonly string[];
  /**
   * All that the child gets beside `HOME`, `LOGNAME`, `PATH`, `SHELL`, `TERM` and `USER`, or what
   * Windows needs.
   */
  env?: Strings;
  cwd?: string;
  url?: never;
}

/**
 * Another MCP server. While it is down its known tools stay listed, and it is tried again whenever
 * a step needs it, and after pauses that grow from 250 ms to 30 s. After a 429 with `Retry-After`,
 * this process sends no call of that tool for that long, up to an hour.
 */
export type RemoteServer = HttpRemote | StdioRemote;

/** The options of `McpRemotesModule.forRoot`. */
export interface McpRemotesOptions {
  /**
   * By name. The tool `create_order` of the server `supplier` is `supplier_create_order`. Any
   * character other than a letter, a digit, `_` or `-` becomes `_`. A tool that the app registers
   * later cannot take such a name.
   */
  servers: Record<string, RemoteServer>;
}

/** The options that each of a remote's tools takes as they are. */
export function sharedOptions(policy: RemotePolicy): Partial<ToolOptions> {
  const { roles, scopes, timeout, approval, rateLimit, guardrails } = policy;
  return { roles, scopes, timeout, approval, rateLimit, guardrails };
}
