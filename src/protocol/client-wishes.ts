import { LOG_LEVELS, type LogLevel } from '../catalog/tool-context.js';

/** The capabilities that let a server ask, which both eras declare alike. */
export interface Askable {
  elicitation?: { form?: unknown; url?: unknown };
  sampling?: unknown;
  roots?: unknown;
}

/** Whether a client that has declared these takes requests of this method. */
export function takesRequest(declared: Askable | undefined, method: string): boolean {
  const { elicitation, sampling, roots } = declared ?? {};
  if (method === 'sampling/createMessage') return sampling !== undefined;
  if (method === 'roots/list') return roots !== undefined;
  if (method !== 'elicitation/create' || !elicitation) return false;
  // A client that names no mode takes forms.
  return elicitation.form !== undefined || elicitation.url === undefined;
}

/** Whether a client that listens from the level `least` up takes a log message of this level. */
export function takesLog(least: LogLevel, level: LogLevel): boolean {
  return LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(least);
}
