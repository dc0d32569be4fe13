import { Controller, Get, Injectable, Req, UseGuards, VersioningType } from '@nestjs/common';
import { McpContext, Tool, Workflow } from '../../../src/index.js';
import { toolCall, useApp } from '../../support/app.js';
import { tokenOf } from '../../support/auth.js';

const open = (name: string) => ({ name, description: 'A tool', roles: '*' }) as any;
const ended: string[] = [];

class BlocklistGuard {
  canActivate(context) {
    const { socket, hostname } = context.switchToHttp().getRequest();
    return socket.remoteAddress !== '192.0.2.1' && hostname !== 'blocked.test';
  }
}

@Controller({ path: 'desk', version: '2' })
class DeskController {
  @Get('guarded')
  @UseGuards(BlocklistGuard)
  @Tool(open('guarded'))
  guarded() {
    return { isIn: true };
  }

  @Get('stamp')
  @Tool(open('stamp'))
  stamp(@Req() request) {
    const found = request.headers['x-stamp'] ?? null;
    request.headers['x-stamp'] = 'stamped';
    return { found };
  }

  @Get('version')
  @Tool(open('version'))
  version(@Req() request) {
    return { version: request.headers['x-version'] };
  }

  @Get('cookie')
  @Tool(open('cookie'))
  cookie(@Req() request) {
    request.res.cookie('session', 'secret').on('finish', () => ended.push('cookie'));
    return { isSet: true };
  }
}

@Injectable()
class Errands {
  @Tool(open('stamp_errand'))
  stamp(@Req() request) {
    return new DeskController().stamp(request);
  }

  @Workflow(open('visit'))
  visit(@McpContext() wf) {
    return wf.call('visit', 'guarded', {});
  }
}

describe.each([
  ['no middleware', () => {}],
  ['middleware', (app) => app.use((_request, _response, next) => next())],
])("a tool's request in an Express app with %s", (_, mount) => {
  const restore = ({ id, roles }) => ({
    headers: { authorization: `Bearer ${tokenOf({ sub: id, roles })}` },
  });
  const host = useApp({
    platform: 'express',
    controllers: [DeskController],
    providers: [Errands],
    mcp: { auth: { restore } },
    setup(app) {
      app.enableVersioning({ type: VersioningType.HEADER, header: 'X-Version' });
      mount(app);
    },
  });

  it("is one of Express's in a run", async () => {
    expect((await host.call('wf_visit')).data).toMatchObject({ output: { isIn: true } });
  });

  it.each(['stamp', 'stamp_errand'])(
    'does not share its headers with the other calls of a batch to %s',
    async (name) => {
      const { json } = await host.post([toolCall(name, {}, 1), toolCall(name, {}, 2)]);
      expect(json.map(({ result }) => result.structuredContent.found)).toEqual([null, null]);
    },
  );

  it("asks for its handler's version", async () => {
    expect((await host.call('version')).data).toEqual({ version: '2' });
  });

  it("has a response of its own, which ends with the call and is not the endpoint's", async () => {
    ended.length = 0;
    const response = await host.post(toolCall('cookie'));
    expect(response.json.result.structuredContent).toEqual({ isSet: true });
    expect(response.headers.get('set-cookie')).toBeNull();
    expect(ended).toEqual(['cookie']);
  });
});
