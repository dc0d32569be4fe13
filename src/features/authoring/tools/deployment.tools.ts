import type { WorkflowContext } from '../../../extension/index.js';
import type { DeploymentRunner, RunArguments } from '../deployment.runner.js';
import type { DeploymentService, NewDeployment } from '../deployment.service.js';
import type { PageArguments } from '../paging.js';
import {
  type AuthoringTool,
  defineTool,
  idSchema,
  numberSchema,
  PAGING,
  passedOn,
  taking,
} from './define-tool.js';

const id = idSchema("The deployment's id");
const artifact = idSchema('As draft_publish gave it');
const version = numberSchema('As draft_publish gave it');
const bindings = {
  type: 'object',
  additionalProperties: idSchema('A real source'),
  description: 'The real source for each source that its steps name',
};

/** The tools that save, list and delete deployments. */
export function deploymentTools(deployments: DeploymentService): AuthoringTool[] {
  return [
    defineTool<NewDeployment>({
      name: 'deployment_save',
      description:
        'Create a deployment, or replace one of yours. It pins one version of an artifact, which your tenant can then run with deployment_run.',
      idempotent: true,
      input: taking({ id, artifact, version }, { bindings }),
      handle: (args, caller) => deployments.save(caller, args),
    }),
    defineTool<PageArguments>({
      name: 'deployment_list',
      description:
        "List the saved workflows that deployment_run can start. artifact_get gives each one's input.",
      readOnly: true,
      isForRunners: true,
      input: taking({}, PAGING),
      handle: (args, caller) => deployments.list(caller, args),
    }),
    defineTool<{ id: string }>({
      name: 'deployment_delete',
      description: 'Delete a deployment of yours. Runs that have begun go on.',
      destructive: true,
      input: taking({ id }),
      handle: (args, caller) => deployments.delete(caller, args.id),
    }),
  ];
}

/** The one workflow through which every deployment runs. */
export function runTool(runs: DeploymentRunner): AuthoringTool {
  return {
    kind: 'workflow',
    isForRunners: true,
    options: {
      name: 'deployment_run',
      description:
        'Run a deployment from deployment_list, with your own rights. The reply is a run: follow it with run_get.',
      input: taking({ id }, { input: passedOn("As its artifact's input schema describes") }),
    },
    deploymentOf: ({ id }: RunArguments) => id,
    admit: (args: unknown, caller) => runs.admit(args as RunArguments, caller),
    handler: (args: unknown, wf: unknown) => runs.run(args as RunArguments, wf as WorkflowContext),
  };
}
