import * as z from 'zod';
import { checkWorkflow, listWorkflows } from '#core/features/checks/checks.ts';
import { inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import { method } from '../requests/method.ts';

const slug = z.string().regex(/^(?!\.\.?$)[^/\\\0]+$/, 'must be the name of a folder');

export const methods = {
  list: method('read', z.object({}), (_, { workspace }) => listWorkflows(workspace)),
  catalog: method('read', z.object({}), (_, { workspace }) => inspectCatalog(workspace)),
  /** What a session would run, for those who start one and do not edit. */
  text: method(
    'read',
    z.object({ workflow: slug }),
    ({ workflow }, { workspace }) => loadWorkflow(workspace, workflow).text,
  ),
  /** With `text`, checks that in place of the saved file, which need not exist. */
  validate: method(
    'read',
    z.object({
      workflow: slug,
      text: z.string().optional(),
    }),
    ({ workflow, text }, { workspace }) => checkWorkflow(workspace, workflow, text),
  ),
};
