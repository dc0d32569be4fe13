import { isPromise } from 'node:util/types';
import { Injectable, type InjectionToken, Scope as Lifetime, type Type } from '@nestjs/common';
import { SCOPE_OPTIONS_METADATA, SELF_DECLARED_DEPS_METADATA } from '@nestjs/common/constants.js';
import { HttpAdapterHost, ModuleRef, ModulesContainer } from '@nestjs/core';
import type { InstanceWrapper } from '@nestjs/core/injector/instance-wrapper.js';
import type { Module } from '@nestjs/core/injector/module.js';
import { RequestScope } from './request-scope.js';
import { injectsRequest } from './target.js';

/** Gives an instance for a scope. */
export type Resolver<T> = (scope: RequestScope) => T | Promise<T>;

/** Resolves guards, pipes, interceptors, filters and providers from the app's own modules. */
@Injectable()
export class HostContainer {
  private stateful?: InstanceWrapper[];

  constructor(
    private readonly modules: ModulesContainer,
    private readonly moduleRef: ModuleRef,
    private readonly http: HttpAdapterHost,
  ) {}

  /** The app's Express or Fastify instance, if it has one. */
  get server(): unknown {
    return this.http.httpAdapter?.getInstance();
  }

  scopeOf(request: object): RequestScope {
    return new RequestScope(this.moduleRef, request, () => (this.stateful ??= this.findStateful()));
  }

  /** For a provider, controller or enhancer that Nest knows. */
  ofWrapper<T>(wrapper: InstanceWrapper): Resolver<T> {
    if (wrapper.isDependencyTreeStatic() && !wrapper.isTransient)
      return () => wrapper.instance as T;
    const moduleRef = wrapper.host ? refOf(wrapper.host) : this.moduleRef;
    const options = { strict: wrapper.host !== undefined };
    return (scope) => moduleRef.resolve<unknown, T>(wrapper.token, scope.contextId, options);
  }

  /**
   * For an instance or a class. A class is looked for in `home`, or in every module when it was
   * named in the module's options, and is built there if Nest has not built it.
   */
  async of<T>(enhancer: T | Type<T>, home?: Module): Promise<Resolver<T>> {
    if (typeof enhancer !== 'function') return () => enhancer;
    const type = enhancer as Type<T>;
    const modules = home ? [home] : [...this.modules.values()];
    const known = (['injectables', 'providers'] as const)
      .flatMap((collection) => modules.map((module) => module[collection].get(type)))
      .find(Boolean);
    if (known) return this.ofWrapper(known);
    if (this.isScoped(type)) return (scope) => create(type, modules, scope);
    const instance = await create(type, modules);
    return () => instance;
  }

  ofEach<T>(enhancers: (T | Type<T>)[] = [], home?: Module): Promise<Resolver<T>[]> {
    return Promise.all(enhancers.map((enhancer) => this.of(enhancer, home)));
  }

  // One that is built from REQUEST is built again for each call, so that it sees the call's arguments.
  private findStateful(): InstanceWrapper[] {
    return [...this.modules.values()]
      .flatMap(({ providers }) => [...providers.values()])
      .filter(
        (each) => !each.isDependencyTreeStatic() && !each.isTransient && !injectsRequest(each),
      );
  }

  private isScoped(type: Type): boolean {
    if (Reflect.getMetadata(SCOPE_OPTIONS_METADATA, type)?.scope === Lifetime.REQUEST) return true;
    const named: { param: InjectionToken }[] =
      Reflect.getMetadata(SELF_DECLARED_DEPS_METADATA, type) ?? [];
    const typed: InjectionToken[] = Reflect.getMetadata('design:paramtypes', type) ?? [];
    return [...typed, ...named.map(({ param }) => param)].some((token) =>
      [...this.modules.values()].some(
        ({ providers }) => providers.get(token)?.isDependencyTreeStatic() === false,
      ),
    );
  }
}

/** The instances of several resolvers, in order. It is a promise only if one has yet to be built. */
export function resolveAll<T>(
  resolvers: Resolver<T>[],
  scope: RequestScope,
  instances: T[] = [],
): T[] | Promise<T[]> {
  while (instances.length < resolvers.length) {
    const instance = resolvers[instances.length]!(scope);
    if (isPromise(instance))
      return instance.then((built) => resolveAll(resolvers, scope, [...instances, built]));
    instances.push(instance);
  }
  return instances;
}

function refOf(module: Module): ModuleRef {
  return module.getProviderByKey<ModuleRef>(ModuleRef).instance;
}

// The first module that can see all of the class's dependencies builds it.
async function create<T>(type: Type<T>, modules: Module[], scope?: RequestScope): Promise<T> {
  for (const module of modules) {
    try {
      return await refOf(module).create(type, scope?.contextId);
    } catch (error) {
      if (!/^Un(known|defined)Dependenc/.test((error as Error).constructor.name)) throw error;
    }
  }
  throw new Error(
    `no module can resolve the dependencies of ${type.name}. Add it to the providers of a module that can.`,
  );
}
