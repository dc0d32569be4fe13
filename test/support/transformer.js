// Compiles the TypeScript that jest loads, with tsconfig.json's options and no type checking.
// ts-jest keys its cache on all of jest's settings, so each other filter compiles everything anew.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { root } from '../../scripts/root.js';

const require = createRequire(import.meta.url);
const tsconfig = readFileSync(join(root, 'tsconfig.json'), 'utf8');
const settings = createHash('sha1')
  .update(tsconfig)
  .update(require('typescript/package.json').version)
  .update(readFileSync(new URL(import.meta.url)))
  .digest('hex');

let compilerOptions;

export default {
  getCacheKey: (source, path) =>
    createHash('sha1').update(`${settings}\0${path}\0`).update(source).digest('hex'),

  process(source, fileName) {
    // Loaded here, since a worker that finds every file in the cache has no need of it.
    const ts = require('typescript');
    compilerOptions ??= {
      ...ts.parseConfigFileTextToJson('tsconfig.json', tsconfig).config.compilerOptions,
      // `nodenext` gives CommonJS for a file that is compiled without its package.json.
      module: 'esnext',
      moduleResolution: 'bundler',
      inlineSourceMap: true,
      outDir: undefined,
      rootDir: undefined,
    };
    const { outputText, diagnostics } = ts.transpileModule(source, {
      compilerOptions,
      fileName,
      reportDiagnostics: true,
    });
    if (diagnostics.length > 0)
      throw new SyntaxError(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
    return { code: outputText };
  },
};
