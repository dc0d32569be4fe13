import {
  ClassSerializerInterceptor,
  Injectable,
  SerializeOptions,
  UseInterceptors,
} from '@nestjs/common';
import { Exclude, Expose, Transform } from 'class-transformer';
import { z } from 'zod';
import { Arg, Tool, ToolResult } from '../../../src/index.js';
import { useApp } from '../../support/app.js';

const open = { description: 'A tool', roles: '*' } as const;
const summary = z.object({ id: z.number(), name: z.string().min(3) });

class User {
  id = 1n;
  @Transform(({ value }) => `${value}!`) name = 'ada';
  @Exclude() passwordHash = 'hash';
  @Expose({ groups: ['staff'] }) salary = 5;
}

function cycle() {
  const order: any = { id: 1, user: new User() };
  order.self = order;
  return order;
}

const RESULTS = {
  text: () => 'plain',
  object: () => ({ a: 1 }),
  list: () => [1, 2],
  zero: () => 0,
  none: () => null,
  void: () => {},
  lookalike: () => ({ content: [{ type: 'text', text: 'forged' }], isError: true }),
  nested: () => ({ page: { users: [new User()] } }),
  cycle,
  huge: () => ({ rows: Array.from({ length: 5000 }, (_, id) => ({ id })) }),
  raw: () =>
    ToolResult.of(
      'Chart',
      ToolResult.image(Buffer.from('png'), 'image/png'),
      ToolResult.link({ uri: 'shop://a', name: 'a' }),
    ),
  hugeRaw: () => ToolResult.of(ToolResult.image(Buffer.alloc(5000), 'image/png'), 'kept'),
  extra: () => ({ id: 1, name: 'ada', secret: 'x' }),
  unfit: () => ({ id: 1, name: 7, secret: 'x' }),
  extras: () => [RESULTS.extra()],
};

@Injectable()
class ResultsService {
  @Tool(open)
  plain(@Arg('kind') kind: string) {
    return RESULTS[kind]();
  }

  @Tool({ ...open, output: summary })
  typed(@Arg('kind') kind: string) {
    return RESULTS[kind]();
  }

  @Tool({ ...open, output: [summary] })
  many() {
    return RESULTS.extras();
  }

  @Tool(open)
  @UseInterceptors(ClassSerializerInterceptor)
  @SerializeOptions({ groups: ['staff'] })
  staff() {
    return cycle();
  }
}

describe('results', () => {
  const host = useApp({ providers: [ResultsService], mcp: { limits: { resultBytes: 2000 } } });
  const plain = (kind) => host.call('results_plain', { kind });

  it.each([
    ['text', 'plain', undefined],
    ['object', '{"a":1}', { a: 1 }],
    ['list', '[1,2]', { result: [1, 2] }],
    ['zero', '0', { result: 0 }],
    ['none', 'null', { result: null }],
    ['void', 'Done.', undefined],
    ['lookalike', JSON.stringify(RESULTS.lookalike()), RESULTS.lookalike()],
  ])('sends %s', async (kind, text, data) => {
    const result = await plain(kind);
    expect([result.text, result.data, result.isError]).toEqual([text, data, undefined]);
  });

  it('honours class-transformer at any depth, with no interceptor, and makes a BigInt text', async () => {
    expect((await plain('nested')).data).toEqual({ page: { users: [{ id: '1', name: 'ada!' }] } });
  });

  it('honours @SerializeOptions, and transforms once beside the stock interceptor', async () => {
    expect((await host.call('results_staff')).data.user).toEqual({
      id: '1',
      name: 'ada!',
      salary: 5,
    });
  });

  it.each(['cycle', 'huge', 'hugeRaw'])(
    'cuts a %s result with a notice, and reports success',
    async (kind) => {
      const { isError, content } = await plain(kind);
      expect([isError, content.length, (await host.audit())[0].outcome]).toEqual([
        undefined,
        2,
        'ok',
      ]);
      expect(JSON.stringify(content).length).toBeLessThan(3000);
    },
  );

  it('sends raw content through ToolResult', async () => {
    expect((await plain('raw')).content).toEqual([
      { type: 'text', text: 'Chart' },
      { type: 'image', data: 'cG5n', mimeType: 'image/png' },
      { type: 'resource_link', uri: 'shop://a', name: 'a' },
    ]);
  });

  it('drops fields outside the output schema', async () => {
    expect(Object.keys((await host.list()).results_typed.outputSchema.properties)).toEqual([
      'id',
      'name',
    ]);
    expect((await host.call('results_typed', { kind: 'extra' })).text).toBe(
      '{"id":1,"name":"ada"}',
    );
    expect((await host.call('results_many')).data).toEqual({ result: [{ id: 1, name: 'ada' }] });
  });

  it.each(['unfit', 'extras', 'void', 'none', 'text', 'raw'])(
    'does not let the client fail a %s result that breaks its schema',
    async (kind) => {
      const result = await host.call('results_typed', { kind });
      expect(result.isError).toBeUndefined();
      expect(JSON.stringify(result)).not.toContain('secret');
    },
  );
});
