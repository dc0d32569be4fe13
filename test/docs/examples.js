import { pathOf, projectOf } from './project.js';

/**
 * What a fragment is put into, by the first pattern that fits it. A wrong guess does not compile, so
 * no example goes unchecked. Each opening is one line, which keeps the example's line numbers.
 */
const SHAPES = [
  // A whole file
  { pattern: /^(import|export|class) /m, open: '', close: '' },
  // Options of McpModule
  { pattern: /^\w+: /m, open: 'const options: Partial<McpModuleOptions> = {', close: '};' },
  // Members of a provider
  {
    pattern: /^(@|constructor\(|async \w+\()/m,
    open: 'interface Example extends Injected {} class Example {',
    close: '}',
  },
  // Statements in a provider's method
  { pattern: /^/, open: 'async function example(this: Injected) {', close: '}' },
];

/**
 * A page's TypeScript blocks as modules, and of a `diff` the side after the change. What only one
 * example needs can be declared just above it, in a hidden `<!-- context: … -->`. Blocks that
 * name their file are compiled together, as a project.
 */
export function examplesOf({ file, blocks }) {
  const fragments = blocks
    .filter((block) => !pathOf(block))
    .filter(({ language }) => ['ts', 'typescript', 'diff'].includes(language))
    .map(({ language, line, before, lines }) => {
      const code = (language === 'diff' ? lines.map(afterChange) : lines).join('\n');
      const { open, close } = SHAPES.find(({ pattern }) => pattern.test(code));
      const context = /<!-- context:((?:(?!-->)[^])*)-->\s*$/.exec(before)?.[1] ?? '';
      const source = [open, code, close, context, 'export {};'].join('\n');
      return { file, firstLine: line - 1, lastLine: line + lines.length, source };
    });
  return [...fragments, ...projectOf({ file, blocks })];
}

function afterChange(line) {
  return line.startsWith('-') ? '' : line.slice(1);
}
