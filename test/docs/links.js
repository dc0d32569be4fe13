import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { readPage } from './markdown.js';

/** A message for each relative link of a page whose file or heading does not exist. */
export function brokenLinks(base, page) {
  return linksOf(page).flatMap(({ line, target, file, anchor }) => {
    const where = `${page.file}:${line}: ${target}`;
    if (!existsSync(join(base, file))) return [`${where} leads to no file.`];
    if (!anchor || !file.endsWith('.md')) return [];
    return anchorsOf(readPage(base, file)).has(anchor) ? [] : [`${where} leads to no heading.`];
  });
}

/** A message for each of `files` that has no row in the README's table. */
export function unlistedPages(readme, files) {
  const rows = readme.prose.filter(({ text }) => text.startsWith('|'));
  const listed = new Set(linksOf({ ...readme, prose: rows }).map(({ file }) => file));
  return files
    .filter((file) => !listed.has(file))
    .map((file) => `${readme.file}: its table does not list ${file}.`);
}

function linksOf(page) {
  return page.prose.flatMap(({ line, text }) =>
    [...text.replaceAll(/`[^`]*`/g, '').matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)/g)]
      .map((match) => match[1] ?? match[2])
      .filter((target) => !/^[a-z]+:/i.test(target))
      .map((target) => {
        const [path, anchor] = target.split('#');
        const file = path ? posix.join(posix.dirname(page.file), path) : page.file;
        return { line, target, file, anchor };
      }),
  );
}

/** The ids that GitHub gives to a page's headings. */
function anchorsOf(page) {
  const anchors = new Set();
  for (const { text } of page.prose) {
    const heading = /^#{1,6} +(.*\S)/.exec(text)?.[1];
    if (!heading) continue;
    const slug = heading
      .replaceAll(/\]\([^)]*\)/g, '')
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}
