import * as z from 'zod';
import { inspectCatalog } from '../../workspace/catalog.ts';
import { summariseWorkflows } from '../../workspace/summaries.ts';
import { validateInWorkspace } from '../../workspace/validation.ts';
import { method } from '../method.ts';

export const methods = {
  list: method(z.object({}), (_, { workspace }) => summariseWorkflows(workspace)),
  catalog: method(z.object({}), (_, { workspace }) => inspectCatalog(workspace)),
  /** With `text`, checks that in place of the saved file, which need not exist. */
  validate: method(
    z.object({
      workflow: z.string().regex(/^(?!\.\.?$)[^/\\\0]+$/, 'must be the name of a folder'),
      text: z.string().optional(),
    }),
    ({ workflow, text }, { workspace }) => validateInWorkspace(workspace, workflow, text),
  ),
};
