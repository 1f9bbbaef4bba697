import { error, type Finding, suggesting, warning } from '../workflow/diagnostics.ts';
import type { Workflow } from '../workflow/spec.ts';
import type { ValidationContext } from './context.ts';

/** The Artifact that each `verify` hook names. */
export function verifyHooksOf({ states }: Workflow): { artifact: string; field: string }[] {
  return [...states.values()]
    .flatMap(({ before, after }) => [...before, ...after])
    .flatMap((hook) =>
      hook.kind === 'custom' && hook.name === 'verify' ? { artifact: hook.value, field: `${hook.field}.verify` } : [],
    );
}

export function* verifyFindings(workflow: Workflow, { artifacts }: ValidationContext): Generator<Finding> {
  if (!artifacts) return;
  for (const { artifact, field } of verifyHooksOf(workflow)) {
    if ('problem' in artifacts) {
      yield warning(field, `This hook fails until the project's declarations are valid. ${artifacts.problem}`);
    } else if (!artifacts.names.includes(artifact)) {
      const advice = artifacts.names.length === 0 ? ' The project declares none: add an index.artf to a folder.' : '';
      yield suggesting(error(field, `There is no Artifact "${artifact}".${advice}`), artifact, artifacts.names);
    }
  }
}
