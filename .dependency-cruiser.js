// The layout of src/ and lib/, which `npm run check:imports` enforces. Imports of types count.
// A new rule needs a failing example in test/unit/check-imports.spec.ts.

/**
 * From the top down. Within a layer, a part may import only those to its right, which rules out
 * circles between them. That order may change freely. The `folder` scope of dependency-cruiser
 * would need no order, but it misses a circle that passes through a subfolder.
 */
const LAYERS = [
  ['src/index.ts'],
  ['src/cli/', 'src/testing/', 'src/schematics/', 'src/features/*/'],
  ['src/mcp.*.ts'],
  ['src/extension/'],
  ['src/check/', 'src/protocol/'],
  ['src/workflows/'],
  ['src/calls/'],
  ['src/catalog/', 'src/auth/', 'src/audit/'],
  ['src/host/'],
  ['src/storage/'],
  ['src/options/'],
  ['lib/graph/'],
  ['lib/engine/'],
  ['lib/guardrails/', 'lib/schema/'],
  ['lib/values/'],
];

const OWN = '^(src|lib)/';
const FEATURE = '^src/features/([^/]+)/';
const PAGE = '^src/(extension|features/[^/]+)/ui/';

/** Matches the files of some parts. A `*` stands for one name. */
const parts = (names) =>
  names.map((name) => `^${name.replaceAll('.', '\\.').replaceAll('*', '[^/]+')}`);

/** Matches the files of some packages, their types, and the bare names if they are not installed. */
const packages = (names) => `(^|node_modules/(@types/)?)(${names})(/|$)`;

const rule = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

/** Forbids each group to import from the groups before it. */
const inOrder = (name, comment, groups) =>
  groups.slice(1).map((group, index) => {
    const earlier = groups.slice(0, index + 1).flat();
    return rule(name, comment, { path: parts(group) }, { path: parts(earlier) });
  });

export default {
  forbidden: [
    rule('no-circles', 'Files do not import each other in a circle.', {}, { circular: true }),
    ...inOrder('downwards', 'A layer imports only the layers below it.', LAYERS),
    ...LAYERS.flatMap((layer) =>
      inOrder(
        'one-way-in-a-layer',
        'The folders of a layer import each other in one direction, the one that LAYERS gives.',
        layer.map((part) => [part]),
      ),
    ),
    rule(
      'features-apart',
      'A feature imports no other feature.',
      { path: FEATURE },
      { path: FEATURE, pathNot: '^src/features/$1/' },
    ),
    rule(
      'features-through-extension',
      'A feature uses the core only through src/extension, and never the engine.',
      { path: FEATURE },
      { path: OWN, pathNot: '^(src/(features|extension)|lib/(values|schema|graph|guardrails))/' },
    ),
    rule(
      'lib-stands-alone',
      'lib imports no Nest, TypeORM or MCP package.',
      { path: '^lib/' },
      { path: packages('@nestjs|typeorm|@modelcontextprotocol') },
    ),
    rule(
      'mcp-sdk',
      'Only src/protocol and src/features/remotes import an MCP SDK.',
      { pathNot: '^src/(protocol|features/remotes)/' },
      { path: packages('@modelcontextprotocol') },
    ),
    rule(
      'nest-internals',
      'Only src/host imports a file from inside @nestjs/core or @nestjs/common.',
      { pathNot: '^src/host/' },
      {
        path: '(^|node_modules/)@nestjs/(core|common)/',
        pathNot: '@nestjs/(core|common)/index\\.(js|d\\.ts)$',
      },
    ),
    rule(
      'http-platforms',
      'Only src/host imports Express or Fastify.',
      { pathNot: '^src/host/' },
      { path: packages('express|fastify|@fastify|@nestjs/platform-(express|fastify)') },
    ),
    rule(
      'dialects',
      'Only src/storage/dialects knows which database it is.',
      { pathNot: '^src/storage/dialects/' },
      { path: '^src/storage/dialects/.*(postgres|mysql|mariadb|sqlite)' },
    ),
    rule(
      'page-imports-only-api',
      'A page runs in a browser, and shares only api.ts with the server.',
      { path: PAGE },
      { path: OWN, pathNot: [PAGE, '^src/features/.+/api\\.ts$'] },
    ),
    rule(
      'server-imports-no-page',
      'The server gets a page as a bundle, and imports none of its files.',
      { pathNot: PAGE },
      { path: PAGE },
    ),
    rule(
      'no-self-import',
      'The package does not import itself by name.',
      {},
      { path: [packages('nest-durable-mcp'), '^dist/'] },
    ),
    rule(
      'resolvable',
      'An import that leads to no file would escape the other rules.',
      {},
      { couldNotResolve: true },
    ),
  ],
  required: [
    {
      // No import meets this requirement, so even a file that imports nothing is reported.
      name: 'known-folders',
      comment: 'Each top-level folder and file has a place in LAYERS.',
      severity: 'error',
      module: { path: OWN, pathNot: parts(LAYERS.flat()) },
      to: { path: '^$' },
    },
  ],
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: 'node_modules|^dist/' },
    skipAnalysisNotInRules: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
      mainFields: ['main', 'types'],
    },
  },
};
