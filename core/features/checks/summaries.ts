import { countProblems } from '#core/domain/workflow/diagnostics.ts';
import type { Contract, Trigger } from '#core/domain/workflow/spec.ts';
import { inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { findWorkflow, workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { ownDiagnostics } from './validation.ts';

export interface WorkflowSummary {
  slug: string;
  title?: string;
  disabled: boolean;
  /** Absent when the YAML is broken. */
  contract?: Contract;
  states: number;
  triggers: Trigger[];
  /** Of `workflow.yaml`, `WORKFLOW.md` and the scripts. */
  errors: number;
  warnings: number;
}

/** Every workflow, by slug. Only a file that has changed is parsed again. */
export async function summariseWorkflows(workspace: Workspace): Promise<WorkflowSummary[]> {
  const catalog = await inspectCatalog(workspace);
  const slugs = workflowSlugs(workspace);
  const summaries: WorkflowSummary[] = [];
  for (const slug of slugs) {
    const source = findWorkflow(workspace, slug);
    if (!source) continue;
    const { draft } = source;
    summaries.push({
      slug,
      title: draft?.title,
      disabled: draft?.disabled ?? false,
      contract: draft?.contract,
      states: draft?.states.size ?? 0,
      triggers: [...(draft?.triggers.values() ?? [])],
      ...countProblems(await ownDiagnostics(workspace, slug, source, catalog, slugs)),
    });
  }
  return summaries;
}
