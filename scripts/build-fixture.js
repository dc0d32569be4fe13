// Transpiles a TypeScript file and what it imports into .cache/fixtures, and prints the new path.
// Imports of src/ and lib/ are pointed at the built package.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from './files.js';

// Importing it would scan all of its 9 MB for export names first.
const ts = createRequire(import.meta.url)('typescript');
const compilerOptions = {
  target: 'es2023',
  module: 'esnext',
  experimentalDecorators: true,
  emitDecoratorMetadata: true,
};
const seen = new Set();

console.log(transpile(resolve(root, process.argv[2])));

function transpile(file) {
  const target = join(root, '.cache/fixtures', relative(root, file)).replace(/\.ts$/, '.js');
  if (seen.has(file)) return target;
  seen.add(file);
  let code = ts.transpileModule(readFileSync(file, 'utf8'), { compilerOptions }).outputText;
  for (const { fileName } of ts.preProcessFile(code).importedFiles) {
    if (!fileName.startsWith('.')) continue;
    const path = relative(root, resolve(dirname(file), fileName));
    if (/^(src|lib)[\\/]/.test(path)) {
      const built = JSON.stringify(pathToFileURL(join(root, 'dist/esm', path)).href);
      code = code.replaceAll(`'${fileName}'`, built).replaceAll(`"${fileName}"`, built);
    } else {
      transpile(join(root, path).replace(/\.js$/, '.ts'));
    }
  }
  // Test files run side by side, and one may be starting this very fixture.
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(`${target}.${process.pid}`, code);
  renameSync(`${target}.${process.pid}`, target);
  return target;
}
