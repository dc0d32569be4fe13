import { ModulesContainer } from '@nestjs/core';
import { RequestMethod } from '@nestjs/common';
import {
  McpAuthoringModule,
  McpConsoleModule,
  McpDatabaseModule,
  ToolRegistry,
} from '../../src/index.js';
import { useApp } from '../support/app.js';

// What clients and browsers rely on, as api/ records what code relies on. Descriptions are left out,
// since they may be reworded. After a compatible change, update the snapshot with `-u`.
describe('the surface of a released version', () => {
  const roles = ['admin'];
  const host = useApp(() => ({
    mcp: { auth: { tenant: false }, approvals: { guards: [] } },
    imports: [
      McpAuthoringModule.forRoot({ roles }),
      McpConsoleModule.forRoot({ roles }),
      McpDatabaseModule.forRoot({ roles, allowMcpTables: true }),
    ],
  }));

  it('keeps the built-in tools and their arguments', () => {
    const withoutProse = (key, value) =>
      key === 'description' && typeof value === 'string' ? undefined : value;
    const tools = host.app
      .get(ToolRegistry)
      .all()
      .map(({ name, inputSchema }) => `${name} ${JSON.stringify(inputSchema, withoutProse)}`);
    expect(tools.sort().join('\n')).toMatchSnapshot();
  });

  it('keeps the routes', () => {
    const pathOf = (target) => [Reflect.getMetadata('path', target) ?? []].flat();
    const routes = [...host.app.get(ModulesContainer).values()]
      .flatMap((module) => [...module.controllers.values()])
      .flatMap(({ metatype }) =>
        Object.getOwnPropertyNames(metatype.prototype)
          .map((name) => metatype.prototype[name])
          .filter((handler) => Reflect.hasMetadata('method', handler))
          .map((handler) => {
            const path = [...pathOf(metatype), ...pathOf(handler)].filter((part) => part !== '/');
            return `${RequestMethod[Reflect.getMetadata('method', handler)]} ${path.join('/')}`;
          }),
      );
    expect(routes.sort().join('\n')).toMatchSnapshot();
  });
});
