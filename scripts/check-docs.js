// Checks the manual: its TypeScript examples compile, its links lead somewhere, and the README
// lists every page. Of the changelog it checks only the links.
// Takes another project's folder, for tests.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { compileExamples } from '../test/docs/compile.js';
import { examplesOf } from '../test/docs/examples.js';
import { brokenLinks, unlistedPages } from '../test/docs/links.js';
import { readPage } from '../test/docs/markdown.js';
import { root } from './root.js';

const base = process.argv[2] ?? root;
const manual = readdirSync(join(base, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.md'))
  .map((file) => `docs/${file}`);
const pages = ['README.md', 'CHANGELOG.md', 'sample-app/README.md', ...manual]
  .filter((file) => existsSync(join(base, file)))
  .map((file) => readPage(base, file));
// A changelog's examples may be those of an earlier release.
const examples = pages.filter(({ file }) => file !== 'CHANGELOG.md').flatMap(examplesOf);

const problems = [
  ...pages.flatMap((page) => brokenLinks(base, page)),
  ...unlistedPages(readPage(base, 'README.md'), manual),
  ...compileExamples(examples),
];
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
else
  console.log(`${examples.length} examples compile, and the links of ${pages.length} pages hold.`);
