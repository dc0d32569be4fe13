import { createRequire } from 'node:module';
import type { DataSource } from 'typeorm';
import { beginInspecting } from '../../options/inspection.js';
import type { NestCore } from '../boot-app.js';

/** The modules whose lifecycle hooks find tools, or close what the boot has opened. */
const NEEDED = /^(Mcp(Agents|Authoring|BullMq|Console|Database|Remotes)?|TypeOrmCore)Module$/;
const NO_SCHEMA_CHANGES = {
  synchronize: false,
  migrationsRun: false,
  dropSchema: false,
  installExtensions: false,
};

interface HookSource {
  getModulesToTriggerHooksOn?: (this: HookSource) => { name: string }[];
}

/** Keeps the app that this process is about to boot from changing its schema or starting work. */
export function restrain(nest: NestCore, file: string, { hooks }: { hooks: boolean }): void {
  beginInspecting();
  freezeSchema(file);
  if (!hooks) skipAppHooks(nest);
}

function freezeSchema(file: string): void {
  const { prototype } = (createRequire(file)('typeorm') as typeof import('typeorm')).DataSource;
  const initialize = Reflect.get(prototype, 'initialize');
  prototype.initialize = function (this: DataSource) {
    Object.assign(this.options, NO_SCHEMA_CHANGES);
    return initialize.call(this);
  };
}

// Hooks are where an app seeds its database and starts its own timers and queue consumers.
function skipAppHooks({ NestApplicationContext }: NestCore): void {
  const prototype = NestApplicationContext.prototype as unknown as HookSource;
  const all = prototype.getModulesToTriggerHooksOn;
  if (!all)
    throw new Error("This version of Nest cannot boot without the app's hooks. Add --hooks.");
  prototype.getModulesToTriggerHooksOn = function () {
    return all.call(this).filter(({ name }) => NEEDED.test(name));
  };
}
