import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';

const page = readFileSync('docs/guides/troubleshooting.md', 'utf8');

/** The source without its comments, and with each `${…}` emptied. */
const source = ['src', 'lib']
  .flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file)),
  )
  .filter((file) => file.endsWith('.ts'))
  .map((file) => readFileSync(file, 'utf8'))
  .join('\n')
  .replaceAll(/^\s*(\/\/|\/?\*).*$/gm, '')
  .replaceAll(/\$\{[^{}\n]*\}/g, '${}');

/** The code in headings that have nothing else, and the phrases that begin list items. */
const quotes = [...page.matchAll(/^### ((?:`[^`]+`(?:, )?)+)$|^- (`[^`]+ [^`]+`):/gm)].flatMap(
  ([, heading, item]) => (heading ?? item).slice(1, -1).split('`, `'),
);

// An error may fill in the name of its option, as in `auth.${name} is not set`.
const isInSource = (quote: string) =>
  [quote, quote.replace(/(?<=^\w+\.)\w+/, '${}')].some((text) => source.includes(text));

it('quotes only errors that are in the source', () => {
  expect(quotes).toEqual(expect.arrayContaining(['is taken by', 'Nothing identifies callers']));
  expect(quotes.filter((quote) => !isInSource(quote))).toEqual([]);
});
