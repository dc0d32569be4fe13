import { BadRequestException, Injectable } from '@nestjs/common';
import { Arg, McpContext, Workflow, WorkflowsService } from '../../../src/index.js';
import { bootApp } from '../../support/app.js';
import { clerk } from '../../support/auth.js';
import { until } from '../../support/until.js';

export const forClerks = { description: 'A workflow', roles: ['clerk'] };
export const principal = { id: 'clerk-1', roles: ['clerk'] };

const bodies: any[] = [];

/** The arguments with which `wf_script` runs `body`, so that a test can hold its own workflow. */
export const script = (body) => ({ id: bodies.push(body) - 1 });

@Injectable()
class Scripts {
  @Workflow({ ...forClerks, name: 'script' })
  run(@Arg('id') id: number, @McpContext() wf) {
    return bodies[id](wf);
  }
}

/** Boots an app that has `wf_script`, with ways to start and follow its runs. */
export async function bootScripts({ mcp = {}, providers = [], ...options }: any = {}) {
  const host = await bootApp({
    ...options,
    providers: [Scripts, ...providers],
    mcp: { ...mcp, workflows: { lease: '1500ms', shutdownTimeout: '1s', ...mcp.workflows } },
  });
  const workflows = host.app.get(WorkflowsService);
  const ended = (runId) => workflows.wait(runId, { timeout: '8s' });

  async function start(body, user: any = clerk) {
    const { data, text } = await host.call('wf_script', script(body), user);
    if (!data) throw new Error(text);
    return data;
  }

  const parked = (runId, name?) =>
    until(async () => {
      const run = await workflows.get(runId);
      const open = !name || run.waitingFor?.some((wait) => wait.name === name);
      return run.status === 'waiting' && open && run;
    }, 8000);

  async function resume(runId, event = 'go', payload?) {
    await workflows.send(runId, event, payload);
    return ended(runId);
  }

  return {
    ...host,
    workflows,
    start,
    ended,
    parked,
    resume,
    finish: async (body, user?) => ended((await start(body, user)).runId),
    park: async (body, user?) => parked((await start(body, user)).runId),
    retry: async (runId) => (await workflows.retry(runId), ended(runId)),
    cancel: async (runId) => (await workflows.cancel(runId), ended(runId)),
  };
}

/** `bootScripts` around a group of tests. The object is filled in before the first. */
export function useScripts(options?) {
  const host: any = {};
  beforeAll(async () => void Object.assign(host, await bootScripts(options)));
  afterAll(() => host.close?.());
  return host;
}

/** A promise that the test settles. */
export function gate() {
  let open;
  const opened = new Promise<any>((resolve) => (open = resolve));
  return { opened, open };
}

/** Rejects when the signal aborts, as a well-behaved client does. */
export const aborted = (signal) =>
  new Promise((_resolve, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

export const decline = () => Promise.reject(new BadRequestException('Card declined'));
export const crash = () => Promise.reject(new Error('db password'));
export const stepOf = (run, name) => run.steps.find((step) => step.name === name);
