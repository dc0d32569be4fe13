/** A piece of a string: text as it stands, or the source of an expression. */
export interface Segment {
  kind: 'text' | 'expression' | 'unclosed';
  source: string;
}

const OPEN = '${{';
const CLOSE = '}}';

/** Splits a string at its `${{ … }}`, in one pass. */
export function* segmentsOf(text: string): Generator<Segment> {
  let position = 0;
  for (let open = text.indexOf(OPEN); open >= 0; open = text.indexOf(OPEN, position)) {
    if (open > position) yield { kind: 'text', source: text.slice(position, open) };
    const start = open + OPEN.length;
    const end = findClose(text, start);
    yield {
      kind: end < text.length ? 'expression' : 'unclosed',
      source: text.slice(start, end).trim(),
    };
    position = end + CLOSE.length;
  }
  if (position < text.length) yield { kind: 'text', source: text.slice(position) };
}

/** Whether a string is one expression and nothing else. */
export function isWhole(text: string): boolean {
  return text.startsWith(OPEN) && findClose(text, OPEN.length) === text.length - CLOSE.length;
}

/** The first `}}` outside strings and map literals, or the text's length. */
function findClose(text: string, start: number): number {
  let depth = 0;
  let isComment = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (depth === 0 && text.startsWith(CLOSE, at)) return at;
    if (isComment) isComment = character !== '\n';
    else if (text.startsWith('//', at)) isComment = true;
    else if (character === '"' || character === "'") at = findStringEnd(text, at, character);
    else if (character === '{') depth++;
    else if (character === '}' && depth > 0) depth--;
  }
  return text.length;
}

function findStringEnd(text: string, start: number, quote: string): number {
  const delimiter = text.startsWith(quote.repeat(3), start) ? quote.repeat(3) : quote;
  for (let at = start + delimiter.length; at < text.length; at++) {
    if (text[at] === '\\') at++;
    else if (text.startsWith(delimiter, at)) return at + delimiter.length - 1;
  }
  return text.length;
}
