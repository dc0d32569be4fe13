import { parseArgs, type ParseArgsConfig } from 'node:util';

/** A command of the `nest-durable-mcp` program. */
export interface Command {
  /** What follows its name. */
  usage: string;
  summary: string;
  /** Gives the exit code. */
  run(args: string[]): Promise<number>;
}

/** A mistake on the command line. It is shown with the help. */
export class UsageError extends Error {}

/** Node's `parseArgs`, with its complaints as usage errors. */
export function parse<T extends ParseArgsConfig>(config: T): ReturnType<typeof parseArgs<T>> {
  try {
    return parseArgs(config);
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}
