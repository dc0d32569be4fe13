import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';

const README = `# Project
| [Good](docs/good.md#the-apps-code) | [again](docs/good.md#the-apps-code-1) |
[No file](docs/gone.md) and [no heading](docs/good.md#not-a-heading), but \`[code](gone.md)\`
`;
const CHANGELOG = `[Moved](docs/old.md)
~~~ts
removedLongAgo();
~~~
`;
const GOOD = `## The app's \`code\`
## The app's \`code\`
<!-- context: declare const delay: number; -->

~~~ts
await wf.sleep('pause', delay);
~~~
~~~sh
# Not a heading
~~~
`;
const BAD = `~~~ts
import { Missing } from 'nest-durable-mcp';
~~~
~~~ts
sessions: 'yes',
~~~
~~~typescript
@Tool({ descripton: 'A typo' })
find() {}
~~~
- In a list:
  ~~~ts
  await wf.sleep('pause', delay);
  ~~~
~~~diff
-wf.before();
+wf.after();
~~~
`;

it('reports each broken link, unlisted page and faulty example at its line', () => {
  const base = mkdtempSync(join(tmpdir(), 'check-docs-'));
  try {
    mkdirSync(join(base, 'docs'));
    writeFileSync(join(base, 'README.md'), README);
    writeFileSync(join(base, 'CHANGELOG.md'), CHANGELOG);
    writeFileSync(join(base, 'docs/good.md'), GOOD.replaceAll('\n', '\r\n'));
    writeFileSync(join(base, 'docs/bad.md'), BAD);

    const { status, stderr } = spawnSync(process.execPath, ['scripts/check-docs.js', base], {
      encoding: 'utf8',
    });

    expect(stderr.trim().split('\n')).toEqual([
      'README.md:3: docs/gone.md leads to no file.',
      'README.md:3: docs/good.md#not-a-heading leads to no heading.',
      'CHANGELOG.md:1: docs/old.md leads to no file.',
      'README.md: its table does not list docs/bad.md.',
      expect.stringMatching(/^docs\/bad.md:2: .*no exported member 'Missing'/),
      expect.stringMatching(/^docs\/bad.md:5: .*not assignable/),
      expect.stringMatching(/^docs\/bad.md:8: .*'descripton'/),
      "docs/bad.md:13: Cannot find name 'delay'.",
      expect.stringMatching(/^docs\/bad.md:17: .*'after' does not exist/),
    ]);
    expect(status).toBe(1);
  } finally {
    rmSync(base, { recursive: true, force: true });
  }
}, 120_000);
