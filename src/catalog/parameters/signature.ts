/** A parameter as the method's source shows it. */
export interface WrittenParameter {
  name?: string;
  hasDefault: boolean;
}

const TOKENS =
  /\/\*[^]*?\*\/|\/\/.*|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`|[\w$]+|\S/g;

/**
 * Reads names and defaults from a function's source, since no metadata records them.
 * `Function.length` will not do: a wrapper's is 0, as if every parameter had a default.
 */
export function readSignature(method: unknown): WrittenParameter[] {
  const parameters: WrittenParameter[] = [];
  let current: WrittenParameter | undefined;
  let depth = 0;
  for (const [token] of String(method).matchAll(TOKENS)) {
    if (/^\/[*/]/.test(token)) continue;
    if (')]}'.includes(token) && --depth === 0) break;
    if (depth === 1 && token === ',') current = undefined;
    else if (depth === 1 && current) current.hasDefault ||= token === '=';
    else if (depth === 1) {
      current = { name: /^[\w$]+$/.test(token) ? token : undefined, hasDefault: false };
      parameters.push(current);
    }
    if ('([{'.includes(token)) depth++;
  }
  return parameters;
}
