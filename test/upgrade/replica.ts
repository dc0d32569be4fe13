// One app that runs on both releases, so it uses nothing that the previous one lacks.
import { createRequire } from 'node:module';
import { Injectable } from '@nestjs/common';
import { ApprovalsService, AuditService, McpContext, Tool, Workflow } from 'nest-durable-mcp';
import { JOB, Probe } from '../crash/fixture/probe.js';
import { serve } from '../crash/fixture/serve.js';

const options = (name: string) => ({ name, description: name, roles: ['clerk'], input: JOB });

@Injectable()
class Shop {
  constructor(private readonly probe: Probe) {}

  release() {
    return createRequire(import.meta.url)('nest-durable-mcp/package.json').version;
  }

  @Workflow(options('order'))
  async order(job, @McpContext() wf) {
    await this.book(wf, job, 'reserve', {
      undo: (_, step) => this.probe.effect(job, 'release', step),
    });
    const { payload } = await wf.event('parcel');
    await this.book(wf, job, 'receive');
    const { comment } = await wf.approval('sign', { roles: ['manager'], message: job.tag });
    await this.book(wf, job, 'settle');
    return { parcel: payload, comment };
  }

  @Workflow(options('tally'))
  async tally(job, @McpContext() wf) {
    await this.book(wf, job, 'first');
    await this.book(wf, job, 'second');
    await this.book(wf, job, 'third');
    return job.tag;
  }

  @Workflow(options('bundle'))
  async bundle(job, @McpContext() wf) {
    const child = await wf.child('child', 'order', job);
    await this.book(wf, job, 'wrap');
    return child;
  }

  @Tool({ ...options('refund'), approval: { roles: ['manager'] } })
  refund(job) {
    return this.probe.effect(job, 'refund');
  }

  @Tool({ ...options('place'), deduplicate: true })
  async place(job) {
    return { placed: await this.probe.effect(job, 'place') };
  }

  /** A transaction with one effect. A job that holds at its name stops before the commit. */
  private book(wf, job, name: string, stepOptions?) {
    const work = async (manager) => {
      await this.probe.effect(job, name, { manager });
      await this.probe.gate(job, name);
    };
    return wf.transaction(name, work, stepOptions);
  }
}

serve(() => ({
  providers: [Shop],
  targets: { shop: Shop, approvals: ApprovalsService, audit: AuditService },
}));
