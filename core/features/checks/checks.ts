import { statSync } from 'node:fs';
import { join } from 'node:path';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { inBackground, isLargeYaml } from '#core/workspace/background/background.ts';
import { workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { GuaranteeResult } from './proofs.ts';
import type { Safety } from './safety.ts';
import { summariseWorkflows, type WorkflowSummary } from './summaries.ts';
import { validateInWorkspace, type Validation } from './validation.ts';

/** `summariseWorkflows`, in the background when the workflows are large. */
export function listWorkflows(workspace: Workspace): Promise<WorkflowSummary[]> {
  return isLarge(workspace) ? inBackground(workspace, 'summariseWorkflows') : summariseWorkflows(workspace);
}

/** `validateInWorkspace`, in the background when the workflows are large. */
export function checkWorkflow(workspace: Workspace, slug: string, text?: string): Promise<Validation> {
  return isLarge(workspace, text)
    ? inBackground(workspace, 'validateInWorkspace', slug, text)
    : validateInWorkspace(workspace, slug, text);
}

/** `proveInWorkspace`, in the background when the workflows are large. */
export async function proveWorkflows(workspace: Workspace, slug?: string): Promise<GuaranteeResult[]> {
  if (isLarge(workspace)) return inBackground(workspace, 'proveInWorkspace', slug);
  return (await import('./proofs.ts')).proveInWorkspace(workspace, slug);
}

/** `safetyOf`, in the background when the workflows are large. */
export async function checkSafety(workspace: Workspace, slug: string, text?: string): Promise<Safety | undefined> {
  if (isLarge(workspace, text)) return inBackground(workspace, 'safetyOf', slug, text);
  return (await import('./safety.ts')).safetyOf(workspace, slug, text);
}

/** Every workflow counts, since one is checked against those that it calls. */
function isLarge(workspace: Workspace, unsaved = ''): boolean {
  const sizeOf = (slug: string): number =>
    statSync(join(workspace.root, workflowFile(slug)), { throwIfNoEntry: false })?.size ?? 0;
  const bytes = workflowSlugs(workspace).reduce((total, slug) => total + sizeOf(slug), unsaved.length);
  return isLargeYaml(workspace, bytes);
}
