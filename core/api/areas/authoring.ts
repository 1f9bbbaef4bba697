import * as z from 'zod';
import { hasModel } from '#core/adapters/models/resolve.ts';
import { dependentsOf } from '#core/features/authoring/dependents.ts';
import { describeWorkflow } from '#core/features/authoring/describe.ts';
import {
  createWorkflow,
  duplicateWorkflow,
  restoreWorkflow,
  templateFiles,
  trashVersions,
  trashWorkflow,
} from '#core/features/authoring/folders.ts';
import { renameWorkflow } from '#core/features/authoring/rename.ts';
import { TEMPLATES } from '#core/features/authoring/templates.ts';
import { declareWorkflow, dropCopiedDeclarations } from '#core/features/workflow-artifacts/declare.ts';
import { service } from '#core/platform/scope.ts';
import { method } from '../requests/method.ts';

const workflow = z.string().regex(/^(?!\.\.?$)[^/\\\0]+$/, 'must be the name of a folder');
const title = z.string().trim().min(1).max(200);
const id = z.string().regex(/^[\w-]{1,64}$/);

const draftingOf = service(() => new Map<string, AbortController>());

export const methods = {
  templates: method('edit', z.object({}), () =>
    TEMPLATES.map(({ id, title, description }) => ({ id, title, description })),
  ),

  /** With `text`, that is the new `workflow.yaml`, and `files` are the rest of a draft. */
  create: method(
    'edit',
    z.object({
      workflow,
      title,
      template: z.string().default('blank'),
      text: z.string().optional(),
      files: z.array(z.object({ path: z.string(), text: z.string(), replaces: z.string().nullable() })).optional(),
    }),
    ({ workflow, title, template, text, files }, { workspace }) =>
      createWorkflow(
        workspace,
        workflow,
        text === undefined ? templateFiles(template, title) : { 'workflow.yaml': text },
        files,
      ),
  ),

  duplicate: method('edit', z.object({ workflow, to: workflow, title }), ({ workflow, to, title }, { workspace }) => {
    duplicateWorkflow(workspace, workflow, to, title);
    dropCopiedDeclarations(workspace, to);
  }),

  rename: method('edit', z.object({ workflow, to: workflow }), ({ workflow, to }, { workspace }) =>
    renameWorkflow(workspace, workflow, to),
  ),

  dependents: method('edit', z.object({ workflow }), ({ workflow }, { workspace }) =>
    dependentsOf(workspace, workflow),
  ),

  /** Declares a workflow as an Artifact, unless it is one already. */
  declare: method('edit', z.object({ workflow }), ({ workflow }, { workspace }) =>
    declareWorkflow(workspace, workflow),
  ),

  delete: method('edit', z.object({ workflow }), ({ workflow }, { workspace }) => trashWorkflow(workspace, workflow)),

  restore: method('edit', z.object({ ticket: id }), ({ ticket }, { workspace }) => restoreWorkflow(workspace, ticket)),

  trashVersions: method(
    'edit',
    z.object({ path: z.string().max(4096), yours: z.string(), onDisk: z.string() }),
    (versions, { workspace }) => trashVersions(workspace, versions),
  ),

  canDescribe: method('edit', z.object({}), (_, { workspace }) => hasModel(workspace)),

  /** Changes `from.text`, or drafts a new workflow called `from.title`. The caller makes up `id`, to cancel by. */
  describe: method(
    'edit',
    z.object({
      id,
      workflow,
      request: z.string().trim().min(1).max(20_000),
      from: z.union([z.object({ text: z.string() }), z.object({ title })]),
    }),
    async ({ id, workflow, request, from }, { workspace }) => {
      const start =
        'text' in from ? from : { text: templateFiles('blank', from.title)['workflow.yaml'] ?? '', fresh: true };
      const drafting = new AbortController();
      draftingOf(workspace).set(id, drafting);
      try {
        return await describeWorkflow(
          workspace,
          { workflow, request, ...start },
          AbortSignal.any([drafting.signal, workspace.closing]),
        );
      } finally {
        draftingOf(workspace).delete(id);
      }
    },
  ),

  cancel: method('edit', z.object({ id }), ({ id }, { workspace }) => draftingOf(workspace).get(id)?.abort()),
};
