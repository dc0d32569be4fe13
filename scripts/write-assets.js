// Writes the files of dist/ that tsc does not. It runs after tsc, since the schema comes from the build.
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { transform } from 'esbuild';
import { graphSchema } from '../dist/esm/lib/graph/format/index.js';
import { CALL_KINDS } from '../dist/esm/lib/graph/graph.js';
import { bundlePage } from './bundle-page.js';
import { root } from './root.js';

// The package's own type is module, so Node has to be told that this folder is CommonJS.
write('dist/cjs/package.json', '{ "type": "commonjs" }\n');
chmodSync(join(root, 'dist/esm/src/cli/main.js'), 0o755);

// A page is a module, so that the server reads no files and an app's own bundler takes it along.
for (const feature of ['console', 'grants']) {
  const page = JSON.stringify(await bundlePage(feature));
  for (const format of ['esm', 'cjs']) {
    const { code } = await transform(page, { loader: 'json', format });
    write(`dist/${format}/src/features/${feature}/${feature}-assets.js`, code);
  }
}

// An editor cannot know which optional modules an app has, so their kinds are allowed too.
const agent = { key: 'agent', noun: 'agent', description: 'Runs an agent' };
const schema = graphSchema([...CALL_KINDS, agent]);
write('dist/workflow.schema.json', `${JSON.stringify(schema, null, 2)}\n`);

/** Leaves a file alone if it is current, since a test may be reading it. */
function write(path, text) {
  const file = join(root, path);
  if (!existsSync(file) || readFileSync(file, 'utf8') !== text) writeFileSync(file, text);
}
