// Checks that imports in src/ and lib/ run downwards only. Takes another project's folder, for tests.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, posix } from 'node:path';
import { root, sourceFiles } from './files.js';

const ts = createRequire(import.meta.url)('typescript');

const OPTIONAL = [
  'console',
  'authoring',
  'remotes',
  'database',
  'agents',
  'bullmq',
  'testing',
  'cli',
  'schematics',
];

/** From the top down. Parts of one layer may import one another, though not in a circle. */
const LAYERS = [
  ['src/index'],
  OPTIONAL.map((name) => `src/${name}`),
  ['src/mcp.module'],
  ['src/protocol'],
  ['src/workflows'],
  ['src/calls'],
  ['src/auth', 'src/audit', 'src/catalog'],
  ['src/storage'],
  ['src/options'],
  ['lib/graph'],
  ['lib/engine'],
  ['lib/guardrails', 'lib/schema'],
  ['lib/values'],
];
const MCP_SDK_USERS = ['src/protocol', 'src/remotes'];

const base = process.argv[2] ?? root;
const edges = new Map();
const files = sourceFiles(['src', 'lib'], base);
const problems = [...files.flatMap(checkFile), ...findCycles()];
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
else console.log(`Imports run downwards in all ${files.length} files.`);

function checkFile(file) {
  const part = partOf(file);
  if (layerOf(part) < 0) return [`${file}: ${part} has no layer in scripts/check-imports.js.`];
  const { importedFiles } = ts.preProcessFile(readFileSync(join(base, file), 'utf8'), true, true);
  return importedFiles.flatMap(({ fileName }) => {
    const path = fileName.startsWith('.') && posix.join(posix.dirname(file), fileName);
    const problem = path
      ? (checkPage(file, path) ?? checkPart(part, partOf(path)))
      : checkPackage(part, fileName);
    return problem ? [`${file} imports ${fileName}: ${problem}.`] : [];
  });
}

/** The console's page runs in a browser, and shares only the types of its API with the server. */
function checkPage(from, to) {
  const [isFromPage, isToPage] = [from, to].map((path) => path.startsWith('src/console/ui/'));
  if (isFromPage === isToPage || to === 'src/console/api.js') return undefined;
  return 'the page and the server share only src/console/api.ts';
}

function checkPart(from, to) {
  if (from === to) return undefined;
  if (layerOf(to) < 0) return `${to} is in no layer`;
  if (layerOf(to) === 1 && layerOf(from) > 1) return 'the core imports no optional feature';
  if (layerOf(to) < layerOf(from)) return `${to} is above ${from}`;
  edges.set(from, (edges.get(from) ?? new Set()).add(to));
  return undefined;
}

function checkPackage(part, name) {
  if (/^nest-durable-mcp(\/|$)/.test(name)) return 'the package does not import itself by name';
  if (part.startsWith('lib/') && /^(@nestjs\/|@modelcontextprotocol\/|typeorm(\/|$))/.test(name)) {
    return 'lib imports no Nest, TypeORM or MCP package';
  }
  if (name.startsWith('@modelcontextprotocol/') && !MCP_SDK_USERS.includes(part)) {
    return `only ${MCP_SDK_USERS.join(' and ')} import an MCP SDK`;
  }
  return undefined;
}

function findCycles() {
  const cycles = [];
  const done = new Set();
  const visit = (part, trail) => {
    if (trail.includes(part)) cycles.push([...trail.slice(trail.indexOf(part)), part]);
    else if (!done.has(part)) {
      for (const next of edges.get(part) ?? []) visit(next, [...trail, part]);
      done.add(part);
    }
  };
  for (const part of edges.keys()) visit(part, []);
  return cycles.map((cycle) => `Folders import one another in a circle: ${cycle.join(' > ')}.`);
}

/** A top-level folder, or a file beside them. The module's own files, `src/mcp.*`, are one part. */
function partOf(path) {
  if (/^src\/mcp\.[^/]+$/.test(path)) return 'src/mcp.module';
  return path
    .split('/')
    .slice(0, 2)
    .join('/')
    .replace(/\.[jt]s$/, '');
}

function layerOf(part) {
  return LAYERS.findIndex((layer) => layer.includes(part));
}
