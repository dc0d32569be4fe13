import type { ArtifactService } from '../artifact.service.js';
import { type AuthoringTool, defineTool, idSchema, numberSchema, taking } from './define-tool.js';

/** The tools that publish a draft and read what was published. */
export function artifactTools(artifacts: ArtifactService): AuthoringTool[] {
  return [
    defineTool<{ id: string; revision: number }>({
      name: 'draft_publish',
      description:
        'Check a draft of yours again, and save it as a numbered version that never changes and that your tenant can read. Then call deployment_save.',
      destructive: false,
      idempotent: true,
      input: taking({
        id: idSchema("The draft's id"),
        revision: numberSchema('Its latest revision'),
      }),
      handle: ({ id, revision }, caller) => artifacts.publish(caller, id, revision),
    }),
    defineTool<{ id: string; version?: number }>({
      name: 'artifact_get',
      description: 'Get a published workflow, with the schema of its input.',
      readOnly: true,
      isForRunners: true,
      input: taking(
        { id: idSchema("The artifact's id") },
        { version: numberSchema('Default: the latest') },
      ),
      handle: async (args, { principal }) => {
        const artifact = await artifacts.get(principal, args.id, args.version);
        const { id, version, author, savedAt, body } = artifact;
        return { id, version, author, savedAt, definition: body };
      },
    }),
  ];
}
