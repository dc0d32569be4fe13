// One replica of a fleet: a worker, or the web replica that starts runs and waits for them.
// Without `fleet`, it has no BullMQ and polls.
import 'reflect-metadata';
import { setTimeout as pause } from 'node:timers/promises';
import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { McpBullMqModule } from '../../../../dist/esm/src/features/bullmq/index.js';
import {
  McpContext,
  McpModule,
  Workflow,
  WorkflowsService,
} from '../../../../dist/esm/src/index.js';
import { serve } from '../../flows/child.js';
import { drive, expectEqual } from '../../flows/drive.js';

const { url, fleet, workflows, steps, stepMs } = JSON.parse(process.argv[2]);
const principal = { id: 'clerk-1', roles: ['clerk'] };

class Jobs {
  async count({ from }, wf) {
    let total = from;
    for (let n = 0; n < steps; n++)
      total = await wf.step(`step ${n}`, () => pause(stepMs, total + 1));
    return total;
  }
}
const input = { type: 'object', properties: { from: { type: 'integer' } } };
Reflect.defineMetadata('design:paramtypes', [Object, Object], Jobs.prototype, 'count');
McpContext()(Jobs.prototype, 'count', 1);
Workflow({ name: 'count', description: 'Counts', roles: ['clerk'], input })(
  Jobs.prototype,
  'count',
  Object.getOwnPropertyDescriptor(Jobs.prototype, 'count'),
);
Injectable()(Jobs);

class App {}
Module({
  imports: [
    TypeOrmModule.forRoot({ type: 'postgres', url }),
    McpModule.forRoot({
      name: 'bench',
      auth: { tenant: false, restore: false },
      rateLimit: false,
      workflows: { worker: true, ...workflows },
    }),
    ...(fleet ? [McpBullMqModule.forRoot(fleet)] : []),
  ],
  providers: [Jobs],
})(App);

const app = await NestFactory.createApplicationContext(App, { logger: ['error'] });
const runs = app.get(WorkflowsService);

serve({
  runs: (pace) =>
    drive(pace, async (from) => {
      const { runId } = await runs.start('count', { from }, { principal });
      expectEqual((await runs.wait(runId)).output, from + steps);
    }),
});
