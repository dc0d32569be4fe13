import { isPromise } from 'node:util/types';
import {
  type CanActivate,
  type ExecutionContext,
  ForbiddenException,
  HttpException,
  type Type,
} from '@nestjs/common';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { isObservable, lastValueFrom } from 'rxjs';
import type { HttpRequest } from '../options/auth-options.js';
import type { Resolver } from './host-container.js';
import { descendsFrom } from './lineage.js';
import type { RequestScope } from './request-scope.js';
import type { Handler } from './target.js';

/** An HTTP context whose class and handler are the target's. */
export function httpContext(
  request: object,
  response: object,
  { type, handler }: { type: Type; handler: Handler },
): ExecutionContext {
  const context = new ExecutionContextHost([request, response, () => undefined], type, handler);
  context.setType('http');
  return context;
}

/** Runs guards in turn, and throws at the first that refuses. */
export async function runGuards(
  guards: Resolver<CanActivate>[],
  context: ExecutionContext,
  scope: RequestScope,
): Promise<void> {
  for (const resolve of guards) {
    const guard = resolve(scope);
    const answer = (isPromise(guard) ? await guard : guard).canActivate(context);
    if (answer !== true && !(await settle(answer)))
      throw new ForbiddenException('Forbidden resource');
  }
}

/** Which refusals of guards count. */
export interface Strictness {
  /** When false, nothing is counted against a rate limit, as nothing is called. */
  throttlers: boolean;
  /** When false, a request with no headers needs no credential, as the app has vouched for its user. */
  signIn: boolean;
}

/** Says that a request had no headers before middleware added its own. */
export const NO_CREDENTIAL = Symbol('no credential');

/** Whether a request was rebuilt with no headers, and so can hold no credential. */
export function hasNoCredential(request: HttpRequest): boolean {
  return Reflect.get(request, NO_CREDENTIAL) === true || Object.keys(request.headers).length === 0;
}

/** The same guards, less those refusals that do not count. */
export function withStrictness(
  guards: Resolver<CanActivate>[],
  { throttlers, signIn }: Strictness,
): Resolver<CanActivate>[] {
  if (throttlers && signIn) return guards;
  return guards.map((resolve) => async (scope) => {
    const guard = await resolve(scope);
    const canActivate = async (context: ExecutionContext) => {
      if (!throttlers && descendsFrom(guard, 'ThrottlerGuard')) return true;
      const request = context.getArgByIndex<HttpRequest>(0);
      const { user } = request;
      try {
        return Boolean(await settle(guard.canActivate(context)));
      } catch (error) {
        const status = error instanceof HttpException && error.getStatus();
        const isVouchedFor = !signIn && hasNoCredential(request);
        if (!(status === 429 && !throttlers) && !(status === 401 && isVouchedFor)) throw error;
        request.user = user;
        return true;
      }
    };
    return { canActivate };
  });
}

/** The value of a promise, or the last value of an Observable, as Nest takes a handler's. */
export async function settle(result: unknown): Promise<unknown> {
  const value = await result;
  return isObservable(value) ? lastValueFrom(value, { defaultValue: undefined }) : value;
}
