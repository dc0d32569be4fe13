import { createRequire } from 'node:module';
import { join } from 'node:path';

/** Loads one of the app's own development tools, which this package does not depend on. */
export function loadAppPackage(name: string): unknown {
  const require = createRequire(join(process.cwd(), 'package.json'));
  try {
    require.resolve(name);
  } catch (cause) {
    throw new Error(`The generators need ${name}. Run: npm install -D ${name}`, { cause });
  }
  return require(name);
}
