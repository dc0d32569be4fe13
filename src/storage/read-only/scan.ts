import { QueryError } from './query-error.js';
import type { Flavour } from './reader.js';

// Words are matched whole, because a `$` or an `e` inside one opens nothing.
const WORD = String.raw`[a-z_\u0080-\uffff][\w$\u0080-\uffff]*`;
const TOKENS: Record<Flavour, string> = {
  postgres: String.raw`--[^\r\n]*|/\*|e'|u&"|\$(?:[a-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$|${WORD}|[^]`,
  mysql: String.raw`(?:#|--(?=[\0- \x7f]|$))[^\n]*|/\*(?:m?!)?|[^]`,
  sqlite: String.raw`--[^\n]*|/\*|[^]`,
};
const NAME_QUOTES: Record<Flavour, string[]> = {
  postgres: ['"'],
  mysql: ['`', '"'],
  sqlite: ['"', '`', '['],
};

/** A statement as the database would split it. */
export interface Scanned {
  /** In lower case, with comments as spaces, strings as `''` and quoted names as `""`. */
  code: string;
  /** What stood in quotes that can enclose a name. */
  quotedNames: string[];
  /** The text up to its first semicolon. */
  text: string;
}

/** Tells code from strings and comments. Refuses what a server's settings could read in two ways. */
export function scan(source: string, flavour: Flavour): Scanned {
  const tokens = new RegExp(TOKENS[flavour], 'iy');
  const scanned: Scanned = { code: '', quotedNames: [], text: source };
  for (let match; (match = tokens.exec(source));) {
    const token = match[0].toLowerCase();
    const from = tokens.lastIndex;
    if (token.endsWith('!') && token.length > 1) refuse('Executable comments are not allowed.');
    if (token === 'u&"') refuse('Write the name without Unicode escapes.');
    if (token.startsWith('--') || (token[0] === '#' && flavour === 'mysql')) {
      scanned.code += ' ';
    } else if (token === '/*') {
      tokens.lastIndex = endOfComment(source, from, flavour === 'postgres');
      scanned.code += ' ';
    } else if (token === "'" || token === "e'" || (token[0] === '$' && token.length > 1)) {
      tokens.lastIndex = endOfQuote(source, from, match[0], flavour);
      scanned.code += "''";
    } else if (NAME_QUOTES[flavour].includes(token)) {
      tokens.lastIndex = endOfQuote(source, from, token, flavour);
      scanned.quotedNames.push(source.slice(from, tokens.lastIndex - 1).toLowerCase());
      scanned.code += '""';
    } else {
      if (token === ';') scanned.text = scanned.text.slice(0, match.index);
      scanned.code += token;
    }
  }
  return scanned;
}

function endOfComment(source: string, from: number, nests: boolean): number {
  let depth = 1;
  for (const mark of source.slice(from).matchAll(nests ? /\/\*|\*\//g : /\*\//g)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return from + mark.index + 2;
  }
  return refuse('A comment is not closed.');
}

function endOfQuote(source: string, from: number, opening: string, flavour: Flavour): number {
  const escaped = /^e'$/i.test(opening);
  const closing = escaped ? "'" : opening === '[' ? ']' : opening;
  const end = source.indexOf(closing, from);
  if (end < 0) refuse(`A quote that opens with ${opening} is not closed.`);
  // Whether a backslash escapes depends on sql_mode, or on how an earlier part of the string began.
  const mayEscape =
    flavour === 'mysql' ? closing !== '`' : flavour === 'postgres' && closing === "'";
  let backslashes = 0;
  while (source[end - backslashes - 1] === '\\') backslashes++;
  if (mayEscape && backslashes % 2 === 1) {
    const backslash = flavour === 'mysql' ? 'CHAR(92)' : 'chr(92)';
    refuse(`A backslash before a quote is ambiguous. Double the quote, or use ${backslash}.`);
  }
  return end + closing.length;
}

function refuse(message: string): never {
  throw new QueryError(message);
}
