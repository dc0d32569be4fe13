import { Injectable, Scope, UseGuards, UsePipes } from '@nestjs/common';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { Arg, Tool } from '../../../src/index.js';
import { useApp, withApp } from '../../support/app.js';

const open = (name: string) => ({ name, description: 'A tool', roles: '*' }) as const;

@Injectable({ scope: Scope.REQUEST })
class ScopedGuard {
  canActivate = () => true;
}

@Injectable({ scope: Scope.REQUEST })
class ScopedPipe {
  transform = (value: string) => value.toUpperCase();
}

@Injectable({ scope: Scope.REQUEST })
class Till {
  private readonly total = 7;

  @Tool(open('count'))
  count() {
    return { total: this.total ?? null };
  }
}

@Injectable()
class Desk {
  @Tool(open('guarded'))
  @UseGuards(ScopedGuard)
  guarded() {
    return { isIn: true };
  }

  @Tool(open('shout'))
  @UsePipes(ScopedPipe)
  shout(@Arg('text') text: string) {
    return { text };
  }

  @Tool(open('measure'))
  measure(@Arg('text') text: string) {
    return { length: text.length };
  }
}

// As Bluebird and zone.js do. What an async function gives is then no instance of `Promise`.
describe('an app that replaces the global Promise', () => {
  const Native = Promise;
  beforeAll(() => void (globalThis.Promise = class Other<T> extends Native<T> {}));
  afterAll(() => void (globalThis.Promise = Native));
  const host = useApp({ providers: [Till, Desk] });

  it('calls a request-scoped provider on its instance', async () => {
    expect((await host.call('count')).data).toEqual({ total: 7 });
  });

  it('runs a request-scoped guard', async () => {
    expect((await host.call('guarded')).data).toEqual({ isIn: true });
  });

  it('runs a request-scoped pipe', async () => {
    expect((await host.call('shout', { text: 'hey' })).data).toEqual({ text: 'HEY' });
  });

  it('counts calls in a store', () => {
    const rateLimit = { calls: 1, per: '1m', store: (options) => new RateLimiterMemory(options) };
    return withApp({ providers: [Desk], mcp: { rateLimit } }, async ({ call }) => {
      expect((await call('measure', { text: 'a' })).data).toEqual({ length: 1 });
      expect((await call('measure', { text: 'a' })).text).toMatch(/^Rate limit reached/);
    });
  });
});
