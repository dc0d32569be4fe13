import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { Inject, Injectable, Module, Scope, UseGuards } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { IsInt, Min } from 'class-validator';
import { Tool, ToolRegistry, WorkflowsService } from '../../../src/index.js';
import { bootApp, useApp, withApp } from '../../support/app.js';
import { manager, Roles, tokenOf } from '../../support/auth.js';
import { createDatabase } from '../../support/database.js';
import { until } from '../../support/until.js';

const root = mkdtempSync(join(tmpdir(), 'workflow-files-'));
afterAll(() => rmSync(root, { recursive: true }));

function folderOf(files: Record<string, string | Buffer>) {
  const folder = mkdtempSync(join(root, 'case-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

class AmountDto {
  @IsInt() @Min(1) cents!: number;
}

class NotThirteen {
  canActivate(context) {
    return context.switchToHttp().getRequest().body.id !== 13;
  }
}

@Injectable()
@UseGuards(NotThirteen)
class OrdersService {
  constructor() {
    this.credit = this.credit.bind(this);
  }

  find(id: number, currency = 'EUR') {
    return { id, currency };
  }

  @Roles('manager')
  credit(id: number, amount: AmountDto) {
    return { id, isDto: amount instanceof AmountDto };
  }

  @Tool({ description: 'Purge', roles: ['manager'] })
  purge() {}
}

@Injectable({ scope: Scope.REQUEST })
class Visitor {
  constructor(@Inject(REQUEST) private readonly request: any) {}

  who() {
    return this.request.user.sub;
  }
}

@Injectable()
class Late {
  constructor(private readonly registry: ToolRegistry) {}

  onModuleInit() {
    this.registry.register({ name: 'late', description: 'Late', roles: '*', handler: () => 7 });
  }
}

const providers = [
  OrdersService,
  Visitor,
  Late,
  { provide: 'RATES', useValue: { of: (codes) => codes.join('+') } },
  { provide: 'VISITOR', useExisting: Visitor },
];

const TOOLS = `
tools:
  lookup_order:
    description: Look up an order
    service: OrdersService
    method: find
    roles: [clerk]
    parameters: [{ name: id, type: integer, required: true }, { name: currency, type: string }]
  credit:
    description: Credit an order
    service: OrdersService
    method: credit
    parameters: [{ name: id, type: integer }, { name: amount, type: object, required: true }]
  who: { description: Who, service: Visitor, method: who, roles: '*' }
  who_too: { description: Who, service: VISITOR, method: who, roles: '*' }
  rates: { description: Rates, service: RATES, method: of, roles: '*',
           parameters: [{ name: codes, type: array, items: string }] }
`;

const OUTER = `\uFEFF---
name: outer # calls a file that is read later
description: Outer
whenToUse: Always
roles: [clerk]
input: { type: object, properties: { id: { type: integer } }, required: [id] }
start: child
steps:
  child: { workflow: inner, with: { id: "\${{ input.id + 1 }}" }, routes: { ok: late } }
  late: { use: late, routes: { ok: __end__ } }
output: { order: "\${{ steps.child }}", late: "\${{ steps.late }}" }
`.replaceAll('\n', '\r\n');

const INNER = `
name: inner
description: Inner
roles: [clerk]
expose: false
input: { type: object, properties: { id: { type: integer } }, required: [id] }
start: find
steps:
  find: { use: lookup_order, with: { id: "\${{ input.id }}" }, routes: { ok: __end__ } }
output: \${{ steps.find }}
`;

describe('workflows and tools from files', () => {
  const folder = folderOf({
    'a.yaml': OUTER,
    'more/b.yml': INNER,
    'tools.yaml': TOOLS,
    'notes.txt': '\t',
    '.#a.yaml': '\t',
  });
  const files = [relative('.', folder), join(folder, 'a.yaml')];
  const restore = ({ id, roles }) => {
    const user = { sub: id, roles };
    return { user, headers: { authorization: `Bearer ${tokenOf(user)}` } };
  };
  const host = useApp({ providers, mcp: { auth: { restore }, workflows: { files } } });

  it('lists a workflow by its roles, with its input and the run tools', async () => {
    const tools = await host.list();
    expect(tools.wf_outer.description).toBe('Outer\n\nWhen to use: Always');
    expect(tools.wf_outer.inputSchema.required).toEqual(['id']);
    expect(tools.run_get).toBeDefined();
    expect(tools.wf_inner).toBeUndefined();
    expect((await host.list(manager)).wf_outer).toBeUndefined();
  });

  it("runs another file's workflow, a bound tool and a registered one", async () => {
    expect((await host.call('wf_outer', { id: 1 })).data).toMatchObject({
      status: 'completed',
      output: { order: { id: 2, currency: 'EUR' }, late: 7 },
    });
  });

  it('tells which tools a workflow uses', () => {
    const namesFor = (name) =>
      host.app
        .get(ToolRegistry)
        .forWorkflow(name)
        .map((tool) => tool.name);
    expect(namesFor('wf_inner')).toEqual(['lookup_order']);
    expect(namesFor('outer')).toEqual(expect.arrayContaining(['late', 'wf_inner']));
  });

  it('passes arguments by position, and validates them', async () => {
    const { data } = await host.call('lookup_order', { currency: 'CHF', id: '4' });
    expect(data).toEqual({ id: 4, currency: 'CHF' });
    expect((await host.call('lookup_order', {})).isError).toBe(true);
    expect((await host.call('rates', { codes: ['a', 'b'] })).text).toBe('a+b');
  });

  it("validates by the method's own DTO", async () => {
    const credit = (cents) => host.call('credit', { id: 1, amount: { cents } }, manager);
    expect((await credit(5)).data).toEqual({ id: 1, isDto: true });
    expect(await credit(0)).toMatchObject({
      isError: true,
      text: expect.stringContaining('cents'),
    });
  });

  it("runs the class's and the method's guards, also inside a workflow", async () => {
    await host.call('lookup_order', { id: 13 });
    await host.call('credit', { id: 1, amount: { cents: 5 } });
    for (const tool of ['lookup_order', 'credit']) {
      expect((await host.audit({ tool }))[0].outcome).toBe('denied');
    }
    expect((await host.call('wf_outer', { id: 12 })).data.status).toBe('failed');
    expect((await host.audit({ tool: 'lookup_order' }))[0]).toMatchObject({
      outcome: 'denied',
      arguments: { id: 13 },
      runId: expect.any(String),
    });
  });

  it.each(['who', 'who_too'])(
    'makes a request-scoped provider for each call of %s',
    async (tool) => {
      expect((await host.call(tool)).text).toBe('clerk-1');
      expect((await host.call(tool, {}, manager)).text).toBe('manager-1');
    },
  );
});

describe('faults in files', () => {
  @Module({ providers: [Visitor] })
  class OtherModule {}

  const bound = (rest) => `tools:\n  t:\n    description: T\n${rest.replace(/^/gm, '    ')}\n`;
  const cases: Record<string, [string | Buffer, number, RegExp]> = {
    tab: ['name: a\nsteps:\n\tone: {}\n', 3, /tab.*spaces/],
    utf16: [Buffer.from(`\uFEFF${INNER}`, 'utf16le'), 1, /UTF-8/],
    list: ['- a\n', 1, /no workflow and no tools/],
    proto: ['tools:\n  __proto__: {}\n', 2, /__proto__/],
    tool: [INNER.replace('inner', 'x').replace('lookup_order', 'lookup_ordr'), 9, /lookup_order/],
    roles: [INNER.replace('inner', 'y').replace('roles: [clerk]\n', ''), 2, /roles/],
    twin: [INNER, 2, /'wf_inner' is taken by .*inner\.yaml:2/],
    service: [bound('service: OrderService\nmethod: find'), 4, /Did you mean OrdersService\?/],
    own: [bound('service: ApprovalsService\nmethod: decide'), 4, /no provider named/],
    ambiguous: [bound('service: Visitor\nmethod: who'), 4, /ambiguous.*OtherModule/],
    method: [bound('service: OrdersService\nmethod: fnid'), 5, /Did you mean find\?/],
    inherited: [bound('service: OrdersService\nmethod: toString'), 5, /no method/],
    decorated: [bound('service: OrdersService\nmethod: purge'), 5, /already declared/],
    open: [bound('service: RATES\nmethod: of'), 2, /nothing says who may call it/],
    option: [bound('service: RATES\nmethod: of\nrole: [a]'), 6, /Did you mean roles\?/],
    type: [bound('service: RATES\nmethod: of\nparameters:\n- name: a\n  type: int'), 8, /integer/],
  };
  const folder = folderOf({
    ...Object.fromEntries(Object.entries(cases).map(([name, [text]]) => [`${name}.yaml`, text])),
    'inner.yaml': INNER,
    'lookup.yaml': TOOLS.slice(0, TOOLS.indexOf('  credit:')),
  });
  const [missing, empty] = [join(root, 'missing'), folderOf({})];
  let problems: string[];

  beforeAll(async () => {
    const mcp = { workflows: { files: [folder, missing, empty] } };
    const booted = bootApp({ providers, imports: [OtherModule], mcp });
    problems = await booted.then(
      (host) => host.close(),
      (error) => error.problems,
    );
  });

  it.each(Object.keys(cases))('gives the file, the line and the cause of "%s"', (name) => {
    const [, line, cause] = cases[name]!;
    const file = join(folder, `${name}.yaml`);
    const own = problems.filter((problem) => problem.startsWith(file));
    expect(own).toEqual([expect.stringMatching(cause)]);
    expect(own[0]).toContain(`${file}:${line}: `);
  });

  it('fails the same boot for a missing path and an empty folder', () => {
    expect(problems).toContainEqual(expect.stringContaining(`There is nothing at ${missing}.`));
    expect(problems).toContainEqual(expect.stringContaining(`${empty}: The folder holds no`));
    expect(problems).toHaveLength(Object.keys(cases).length + 2);
  });
});

it('keeps the definition and the input of a waiting run when its file changes', async () => {
  const version = (field, step) => `
name: hold
description: Hold
roles: [clerk]
input: { type: object, properties: { ${field}: { type: string } }, required: [${field}] }
start: ${step}
steps:
  ${step}: { wait: go, routes: { go: __end__ } }
output: "${step} \${{ input.${field} }} \${{ steps.${step}.payload }}"
`;
  const file = join(folderOf({ 'hold.yaml': version('sku', 'old') }), 'hold.yaml');
  const database = await createDatabase();
  const options = { database, mcp: { workflows: { files: [file] } } };
  try {
    const before = await withApp(options, (host) => host.call('wf_hold', { sku: 'a' }));
    expect(before.data.status).toBe('waiting');
    writeFileSync(file, version('code', 'fresh'));
    await withApp(options, async (host) => {
      const after = await host.call('wf_hold', { code: 'b' });
      const workflows = host.app.get(WorkflowsService);
      const finish = async ({ data: { runId } }) => {
        await workflows.send(runId, 'go', 'now');
        await until(async () => /completed|failed/.test((await workflows.get(runId)).status));
        return workflows.get(runId);
      };
      expect(await finish(before)).toMatchObject({ output: 'old a now' });
      expect(await finish(after)).toMatchObject({ output: 'fresh b now' });
    });
  } finally {
    await database.drop();
  }
});
