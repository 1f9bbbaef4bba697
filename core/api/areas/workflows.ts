import * as z from 'zod';
import { checkWorkflow, listWorkflows } from '#core/features/checks/checks.ts';
import { inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { method } from '../requests/method.ts';

export const methods = {
  list: method('read', z.object({}), (_, { workspace }) => listWorkflows(workspace)),
  catalog: method('read', z.object({}), (_, { workspace }) => inspectCatalog(workspace)),
  /** With `text`, checks that in place of the saved file, which need not exist. */
  validate: method(
    'read',
    z.object({
      workflow: z.string().regex(/^(?!\.\.?$)[^/\\\0]+$/, 'must be the name of a folder'),
      text: z.string().optional(),
    }),
    ({ workflow, text }, { workspace }) => checkWorkflow(workspace, workflow, text),
  ),
};
