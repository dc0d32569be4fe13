import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';

function check(files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), 'mcp-imports-'));
  try {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    return spawnSync(process.execPath, ['scripts/check-imports.js', folder], { encoding: 'utf8' });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

describe('the import-direction check', () => {
  it('passes imports that run downwards or sideways', () => {
    const { status, stderr } = check({
      'src/index.ts': `export * from './console/a.js'; export * from './mcp.module.js';`,
      'src/protocol/a.ts': `import '@modelcontextprotocol/sdk/types.js'; import '../calls/a.js';`,
      'src/audit/a.ts': `import '../auth/a.js'; // import '../calls/a.js';`,
      'lib/engine/deep/a.ts': `import '../../values/a.js'; import 'node:util';`,
    });
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  });

  it('fails, naming every import that breaks a rule', () => {
    const { status, stderr } = check({
      'lib/engine/a.ts': `import { DataSource } from 'typeorm';`,
      'lib/values/a.ts': `export * from '../engine/a.js';`,
      'src/audit/a.ts': `import '../auth/b.js';`,
      'src/auth/a.ts': `import '../audit/a.js';`,
      'src/calls/a.ts': `import type { Tool } from '@modelcontextprotocol/sdk/types.js';`,
      'src/mcp.module.ts': `const load = () => import('./console/a.js');`,
      'src/misc/a.ts': '',
      'src/storage/a.ts': `import type { Call } from '../calls/a.js';`,
    });
    expect(status).toBe(1);
    expect(stderr.trim().split('\n')).toEqual([
      expect.stringContaining('lib/engine/a.ts imports typeorm: lib imports no Nest'),
      expect.stringContaining('lib/engine is above lib/values'),
      expect.stringContaining('only src/protocol and src/remotes import an MCP SDK'),
      expect.stringContaining('the core imports no optional feature'),
      expect.stringContaining('src/misc has no layer'),
      expect.stringContaining('src/calls is above src/storage'),
      expect.stringContaining('src/audit > src/auth > src/audit'),
    ]);
  });
});
