import type { JsonSchema } from '../../../../lib/schema/index.js';
import type { JsonObject } from '../../../../lib/values/json.js';
import type { DraftArguments, DraftService, NewDraft } from '../draft.service.js';
import { FORMAT } from '../format-resource.js';
import type { PageArguments } from '../paging.js';
import { type Operation, OPERATIONS } from '../patch.js';
import { CAPABILITY } from './capability.tools.js';
import {
  type AuthoringTool,
  defineTool,
  idSchema,
  numberSchema,
  PAGING,
  passedOn,
  taking,
} from './define-tool.js';

const id = idSchema("The draft's id");
const newId = idSchema('Also the id of its artifact. Default: a new one');
const title: JsonSchema = { type: 'string', maxLength: 200 };
const revision = numberSchema('The revision that the patch is for');
// A literal anywhere in a draft can end up as another tool's secret argument.
const draft = passedOn(`A workflow, in the format that capability_get gives as ${FORMAT}`);
const includeDraft: JsonSchema = { type: 'boolean', description: 'Also give the whole draft' };
const pointer: JsonSchema = { type: 'string', maxLength: 2000 };

const patch: JsonSchema = {
  type: 'array',
  minItems: 1,
  maxItems: 100,
  items: taking(
    {
      op: { type: 'string', enum: [...OPERATIONS] },
      path: { ...pointer, description: 'A JSON Pointer, such as /steps/check/with/sku' },
    },
    {
      from: { ...pointer, description: 'For move and copy' },
      value: { description: 'For add, replace and test: any JSON', writeOnly: true },
    },
  ),
};

/** The tools with which an author writes and repairs drafts. */
export function draftTools(drafts: DraftService): AuthoringTool[] {
  return [
    defineTool<{ draft: JsonObject }>({
      name: 'draft_validate',
      description: 'Check a workflow without keeping it. Each diagnostic has a pointer and a fix.',
      readOnly: true,
      input: taking({ draft }),
      handle: (args, caller) => drafts.judge(caller, args.draft),
    }),
    defineTool<NewDraft>({
      name: 'draft_create',
      description:
        'Keep a new workflow draft, valid or not. Give either draft, or fromTool to start from one that calls that capability. Then change it with draft_patch.',
      destructive: false,
      input: taking({}, { id: newId, title, draft, fromTool: CAPABILITY, includeDraft }),
      handle: (args, caller) => drafts.create(caller, args),
    }),
    defineTool<DraftArguments>({
      name: 'draft_get',
      description: 'Get the revision and the diagnostics of a draft of yours.',
      readOnly: true,
      input: taking({ id }, { includeDraft }),
      handle: (args, caller) => drafts.get(caller, args),
    }),
    defineTool<PageArguments>({
      name: 'draft_list',
      description: 'List your drafts.',
      readOnly: true,
      input: taking({}, PAGING),
      handle: (args, caller) => drafts.list(caller, args),
    }),
    defineTool<DraftArguments & { revision: number; patch: Operation[] }>({
      name: 'draft_patch',
      description:
        'Change a draft of yours with a JSON Patch (RFC 6902), which applies whole or not at all. Gives the new revision and its diagnostics.',
      input: taking({ id, revision, patch }, { includeDraft }),
      handle: (args, caller) => drafts.patch(caller, args),
    }),
    defineTool<{ id: string }>({
      name: 'draft_delete',
      description: 'Delete a draft of yours. What was published from it stays.',
      destructive: true,
      input: taking({ id }),
      handle: (args, caller) => drafts.delete(caller, args.id),
    }),
  ];
}
