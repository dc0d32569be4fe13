import { defined, nearest } from '../../../lib/schema/index.js';
import { apiDescriptionOf } from '../../host/api-operation.js';
import type { ProvidedClass } from '../../host/provider.explorer.js';
import { handlersOf, isController, type Target } from '../../host/target.js';
import type { AnyOptions } from '../catalog-tool.js';
import type { Declaration } from '../decorators/declarations.js';
import { toolsOf } from '../decorators/tools.decorator.js';
import type { ToolsOptions } from '../tool-options.js';
import { snakeCase } from './snake-case.js';
import { toolsRule } from './tool-rules.js';

/** What the `@Tools` of one controller says about its handlers. */
export class ControllerTools {
  private constructor(
    private readonly options: ToolsOptions,
    /** The prototype on which each handler stands, by its name. */
    private readonly handlers: Map<string, object>,
  ) {}

  /** Gives nothing for a class without `@Tools`, or with faults in it, which it adds to `problems`. */
  static of({ type, prototype }: ProvidedClass, problems: string[]): ControllerTools | undefined {
    const declared = toolsOf(type);
    if (!declared) return undefined;
    const { options } = declared;
    const all = handlersOf(declared.prototype);
    const faults = isController(type)
      ? toolsRule(options, '')
      : ['it goes on a controller. Put @Tool on the methods of a provider.'];
    if (faults.length === 0) faults.push(...selectionProblems(options, [...all.keys()]));
    problems.push(...faults.map((fault) => `${type.name}: @Tools: ${fault}`));
    if (faults.length > 0) return undefined;
    // A base class's decorator does not open what a subclass adds or overrides.
    const covered = [...handlersOf(prototype)].filter(([key, owner]) => all.get(key) === owner);
    return new ControllerTools(options, new Map(covered));
  }

  /** A declaration for each chosen handler that has none of its own. */
  declarationsBeside(own: Declaration[]): Declaration[] {
    const { only, except } = this.options;
    return [...this.handlers]
      .filter(([key]) => (only ? only.includes(key) : !except?.includes(key)))
      .filter(([key]) => !own.some((declaration) => declaration.key === key))
      .map(([key, owner]) => ({ kind: 'tool', options: {}, key, owner, isStatic: false }));
  }

  /** A tool's own options, over those of `@Tools`, over what its route implies. */
  optionsFor(own: Partial<AnyOptions>, target: Target): Partial<AnyOptions> {
    const { route, key } = target;
    if (!route) return own;
    const { only: _only, except: _except, name, ...shared } = this.options;
    const implied = {
      description: apiDescriptionOf(target) ?? `${inWords(key)} (${route.method} ${route.path})`,
      name: name && `${name}_${snakeCase(String(key))}`,
      readOnly: (['GET', 'HEAD'].includes(route.method) && !shared.destructive) || undefined,
      destructive: route.method === 'DELETE' || undefined,
    };
    const inherited: Partial<AnyOptions> = { ...implied, ...defined(shared) };
    if (own.destructive) delete inherited.readOnly;
    if (own.readOnly) delete inherited.destructive;
    return { ...inherited, ...defined(own) };
  }

  /** The advice that leaves some handlers out. */
  leavingOut(keys: string[]): string {
    const { only, except = [] } = this.options;
    const list = (names: readonly string[]) => `[${names.map((name) => `'${name}'`).join(', ')}]`;
    if (only) return `take ${list(keys)} out of only, or use except instead.`;
    const line = `except: ${list([...except, ...keys])}`;
    const isAlone = Object.keys(this.options).every((option) => option === 'except');
    return isAlone ? `write @Tools({ ${line} })` : `give @Tools the option ${line}`;
  }
}

function selectionProblems({ only, except }: ToolsOptions, handlers: string[]): string[] {
  if (only && except) return ['give only or except, not both.'];
  return (only ?? except ?? [])
    .filter((name) => !handlers.includes(name))
    .map((name) => {
      const guess = nearest(name, handlers);
      const fix = guess
        ? `Did you mean ${guess}?`
        : `Its handlers are: ${handlers.join(', ') || 'none'}.`;
      return `${only ? 'only' : 'except'} names '${name}', which is no handler. ${fix}`;
    });
}

function inWords(key: string | symbol): string {
  const text = snakeCase(String(key)).replaceAll('_', ' ');
  return text.charAt(0).toUpperCase() + text.slice(1);
}
