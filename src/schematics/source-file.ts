import type { Tree } from '@angular-devkit/schematics';
import { isUtf8 } from 'node:buffer';
import type TS from 'typescript';
import { loadAppPackage } from './app-package.js';

/** The app's own compiler, which knows the syntax that the app uses. */
export const ts = loadAppPackage('typescript') as typeof TS;

/** Text to put in at a position of a file. Its line ends are `\n`. */
export interface Insertion {
  at: number;
  text: string;
}

/** Parses a file of the app. A byte order mark stays in its text, so an edit keeps it. */
export function parse(tree: Tree, path: string): TS.SourceFile {
  const bytes = tree.read(path);
  // Only UTF-16 and UTF-32 have NULs. Code in other encodings is readable enough to search.
  if (bytes?.includes(0)) requireUtf8(tree, path);
  return ts.createSourceFile(path, bytes?.toString() ?? '', ts.ScriptTarget.Latest, true);
}

/** Every node of a file that passes a test. */
export function findNodes<T extends TS.Node>(root: TS.Node, is: (node: TS.Node) => node is T): T[] {
  const found: T[] = [];
  const visit = (node: TS.Node) => {
    if (is(node)) found.push(node);
    ts.forEachChild(node, visit);
  };
  visit(root);
  return found;
}

/** The TypeScript files under a folder that hold some text, tests and declarations aside. */
export function filesWith(tree: Tree, folder: string, text: string): TS.SourceFile[] {
  const { path, subfiles, subdirs } = tree.getDir(folder);
  const own = subfiles
    .filter((name) => name.endsWith('.ts') && !/[.-](spec|test|d)\.ts$/.test(name))
    .map((name) => `${path}/${name}`.replace(/^\/+/, ''))
    .filter((file) => tree.read(file)?.includes(text))
    .map((file) => parse(tree, file));
  const below = subdirs
    .filter((name) => name !== 'node_modules' && !name.startsWith('.'))
    .flatMap((name) => filesWith(tree, `${folder}/${name}`, text));
  return [...own, ...below];
}

/** Refuses a file that would be misread, or damaged by an edit. */
function requireUtf8(tree: Tree, path: string): void {
  const bytes = tree.read(path);
  if (bytes && !isUtf8(bytes)) throw new Error(`${path} is not UTF-8. Save it as UTF-8.`);
}

/** Writes insertions with the file's own line ends, and changes no other byte. */
export function insert(tree: Tree, file: TS.SourceFile, insertions: Insertion[]): void {
  requireUtf8(tree, file.fileName);
  const lineEnd = /\r\n|\r|\n/.exec(file.text)?.[0] ?? '\n';
  let result = file.text;
  for (const { at, text } of insertions.toSorted((a, b) => a.at - b.at).reverse()) {
    result = result.slice(0, at) + text.replaceAll('\n', lineEnd) + result.slice(at);
  }
  tree.overwrite(file.fileName, result);
}

/** The position after the comments that end the line at `at`, which belong to what is before them. */
export function afterComments(file: TS.SourceFile, at: number): number {
  return ts.getTrailingCommentRanges(file.text, at)?.at(-1)?.end ?? at;
}
