import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Splits a Markdown file into its lines of `prose` and its fenced `blocks`. Lines count from 1. */
export function readPage(base, file) {
  const prose = [];
  const blocks = [];
  let open;
  const lines = readFileSync(join(base, file), 'utf8').split(/\r?\n/);
  for (const [index, text] of lines.entries()) {
    const [, indent, fence, language] = /^(\s*)(`{3,}|~{3,})\s*([\w-]*)/.exec(text) ?? [];
    if (open && fence?.startsWith(open.fence) && !language) open = undefined;
    else if (open) open.lines.push(text.slice(open.indent));
    else if (fence) {
      const before = lines.slice(0, index).join('\n');
      open = { fence, indent: indent.length, language, line: index + 2, before, lines: [] };
      blocks.push(open);
    } else prose.push({ line: index + 1, text });
  }
  return { file, prose, blocks };
}
