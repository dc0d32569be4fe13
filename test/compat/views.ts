import { ThreadsService } from 'nest-durable-mcp/agents';
import { ApprovalsService } from 'nest-durable-mcp';
import { asClerk, asManager, clerk, DeskAgent } from './shop.js';

/** All that the public API shows of a fixture, as JSON, less the advice that a release may reword. */
export async function readViews(host, runIds: Record<string, string>) {
  // Reading is audited too, so the log comes first.
  const audit = await host.audit();
  const read = async (tool, args = {}) => {
    const { data, text } = await host.call(tool, args, clerk);
    if (!data) throw new Error(`${tool} gave no data: ${text}`);
    return data;
  };
  const runs = {};
  for (const [name, runId] of Object.entries(runIds)) {
    const run = await read('run_get', { runId });
    // A step in flight is known only to the process that executes it.
    const steps = run.steps.filter(({ status }) => status !== 'running');
    // A descendant's waits are stored with that run.
    const waitingFor = run.waitingFor?.filter((wait) => wait.kind === 'child' || !wait.runId);
    runs[name] = { ...run, steps, waitingFor };
  }
  const views = {
    audit,
    runs,
    runList: await read('run_list'),
    approvals: await host.app.get(ApprovalsService).pending(asManager.principal),
    thread: await host.app.get(ThreadsService).get(DeskAgent, 'desk', asClerk),
    draft: await read('draft_get', { id: 'recount', includeDraft: true }),
    artifact: await read('artifact_get', { id: 'recount', version: 1 }),
    deployments: await read('deployment_list'),
    ...(runIds.sealed && {
      sealedDraft: await read('draft_get', { id: 'sealed', includeDraft: true }),
      sealedArtifact: await read('artifact_get', { id: 'sealed', version: 1 }),
    }),
  };
  return JSON.parse(JSON.stringify(views, (key, value) => (key === 'next' ? undefined : value)));
}
