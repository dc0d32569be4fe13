// Jest gives each spec a context of its own, and compiles some 3,000 modules for it. This keeps the
// compiled code from one spec to the next. Each spec still runs every module afresh.
import vm from 'node:vm';

const { compileFunction, SourceTextModule } = vm;
const scripts = new Map();
const modules = new Map();

// Compiled code is tied to the `import()` and `import.meta` of the spec that it was compiled for.
const isShareable = (source) => !/\bimport\s*[(.]/.test(source);

export function shareCompiledCode() {
  vm.compileFunction = compileCommonJs;
  vm.SourceTextModule = CachedModule;
}

function compileCommonJs(source, parameters, options) {
  const filename = options?.filename;
  if (!filename || !options.parsingContext) return compileFunction(source, parameters, options);
  if (scripts.get(filename)?.source !== source) {
    scripts.set(filename, { source, script: scriptOf(source, parameters, filename) });
  }
  const { script } = scripts.get(filename);
  return script
    ? script.runInContext(options.parsingContext)
    : compileFunction(source, parameters, options);
}

/** A script, unlike a function, belongs to no context. */
function scriptOf(source, parameters, filename) {
  if (!isShareable(source)) return undefined;
  const head = `(function (${parameters.join(', ')}) {`;
  try {
    return new vm.Script(`${head}${source}\n})`, { filename, columnOffset: -head.length });
  } catch {
    // Left to `compileFunction`, whose error jest knows how to handle.
    return undefined;
  }
}

class CachedModule extends SourceTextModule {
  constructor(source, options) {
    const known = modules.get(options.identifier);
    const cachedData = known?.source === source ? known.cachedData : undefined;
    super(source, { ...options, cachedData });
    if (!cachedData && isShareable(source)) {
      modules.set(options.identifier, { source, cachedData: this.createCachedData() });
    }
  }
}
