import * as z from 'zod';
import { may } from '#core/domain/access/principal.ts';
import { guaranteeTable } from '#core/domain/guarantees/table.ts';
import { checkSafety, checkWorkflow, listWorkflows, proveWorkflows } from '#core/features/checks/checks.ts';
import { inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { chooseWorkflow, loadWorkflow, workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import { method } from '../requests/method.ts';

const slug = z.string().regex(/^(?!\.\.?$)[^/\\\0]+$/, 'must be the name of a folder');

export const methods = {
  list: method('read', z.object({}), (_, { workspace }) => listWorkflows(workspace)),
  slugs: method('read', z.object({}), (_, { workspace }) => workflowSlugs(workspace)),
  /** The workflow that a command means: the one that it names, else the only one. */
  choose: method('read', z.object({ named: z.string().optional() }), ({ named }, { workspace }) =>
    chooseWorkflow(workspace, named),
  ),
  catalog: method('read', z.object({}), (_, { workspace }) => inspectCatalog(workspace)),
  /** What a session would run, for those who start one and do not edit. */
  text: method('read', z.object({ workflow: slug }), ({ workflow }, { workspace, principal }) => {
    const { text } = loadWorkflow(workspace, workflow);
    // In brackets, YAML would read the mask as a list.
    return may(principal, 'edit') ? text : redactorOf(workspace)(text).replaceAll('[redacted]', 'redacted');
  }),
  /** With `text`, checks that in place of the saved file, which need not exist. */
  validate: method(
    'read',
    z.object({
      workflow: slug,
      text: z.string().optional(),
    }),
    ({ workflow, text }, { workspace }) => checkWorkflow(workspace, workflow, text),
  ),
  prove: method('read', z.object({ workflow: slug.optional() }), ({ workflow }, { workspace }) =>
    proveWorkflows(workspace, workflow),
  ),
  safety: method(
    'read',
    z.object({ workflow: slug, text: z.string().optional() }),
    ({ workflow, text }, { workspace }) => checkSafety(workspace, workflow, text),
  ),
  keep: method('edit', z.object({ guarantees: z.array(guaranteeTable) }), async ({ guarantees }, { workspace }) =>
    (await import('#core/features/checks/safety.ts')).keepGuarantees(workspace, guarantees),
  ),
  diff: method('edit', z.object({ ref: z.string().min(1) }), async ({ ref }, { workspace }) =>
    (await import('#core/features/changes/changes.ts')).changesSince(workspace, ref),
  ),
};
