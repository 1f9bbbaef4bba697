import { canonicalJson } from '#core/domain/basics/json.ts';
import { appendTomlTable } from '#core/domain/editing/toml-splice.ts';
import { subjectOf } from '#core/domain/guarantees/subjects.ts';
import type { Guarantee } from '#core/domain/guarantees/table.ts';
import { type Effect, effectsOf } from '#core/domain/proof/safety.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { unknownWorkflow } from '#core/workspace/catalog/workflows.ts';
import { configOf } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { editConfig } from '#core/workspace/documents/edit-config.ts';
import { projectOf } from './project.ts';
import { type GuaranteeResult, placed, type PlacedStep, proveProject } from './proofs.ts';

export interface SafetyLine extends Effect {
  route: PlacedStep[];
  /** The guarantees that would keep the line true, less those that are written already. */
  toKeep: Guarantee[];
}

export interface Safety {
  guarantees: GuaranteeResult[];
  effects: SafetyLine[];
  /** With no effects: the guarantee that would keep it so, unless that is written already. */
  toKeep: Guarantee[];
}

/** Nothing, for a workflow that does not load. `text` stands in for its saved file. */
export async function safetyOf(workspace: Workspace, slug: string, text?: string): Promise<Safety | undefined> {
  await configOf(workspace);
  const project = await projectOf(workspace, { overlay: text === undefined ? {} : { [workflowFile(slug)]: text } });
  if (!project.parsed(slug)) throw unknownWorkflow(workspace, slug);
  const workflow = project.workflow(slug);
  if (!workflow) return undefined;
  const own = project.guarantees.filter((guarantee) => guarantee.workflow === slug);
  const effects = effectsOf(project, workflow).map((effect): SafetyLine => {
    const same = own.filter((guarantee) => canonicalJson(subjectOf(guarantee)) === canonicalJson(effect.subject));
    const approvals = effect.approvals.filter((state) => !same.some(({ after }) => after === state));
    const checks = effect.checks.filter((name) => !same.some(({ after_check: check }) => check === name));
    const toKeep = Array.from({ length: Math.max(approvals.length, checks.length) }, (_, index) => ({
      workflow: slug,
      ...effect.subject,
      ...(approvals[index] && { after: approvals[index] }),
      ...(checks[index] && { after_check: checks[index] }),
    }));
    return { ...effect, route: placed(project, effect.route), toKeep };
  });
  const isKept = own.some(({ never, tool, writes }) => never && !tool && !writes);
  return {
    guarantees: (await proveProject(project, slug)).filter(({ guarantee }) => guarantee.workflow === slug),
    effects,
    toKeep: effects.length > 0 || isKept ? [] : [{ workflow: slug, never: true }],
  };
}

/** Adds those to `signalbox.toml` that it does not have. */
export function keepGuarantees(workspace: Workspace, guarantees: readonly Guarantee[]): void {
  editConfig(workspace, (text, config) =>
    guarantees
      .filter((one) => !config.guarantees.some((other) => canonicalJson(one) === canonicalJson(other)))
      .reduce((sum, guarantee) => appendTomlTable(sum, 'guarantees', guarantee), text),
  );
  workspace.changed('files', 'signalbox.toml');
}
