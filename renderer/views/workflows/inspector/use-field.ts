import { createContext, use, useState } from 'react';
import type { Json } from '#core/domain/basics/json.ts';
import type { Edit, Path } from '#core/domain/editing/edits.ts';
import { setField } from '#core/domain/editing/operations.ts';
import type { Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { isWithin } from '#renderer/shared/diagram/workflow-graph.ts';
import type { Selection } from '#renderer/shared/documents/selection.ts';
import type { EditOptions } from '#renderer/shared/documents/workflows.ts';
import { edit } from '../actions.ts';
import { fieldValue, shapeProblem, withShorthand } from './values.ts';

interface Inspected {
  workflow: Workflow;
  /** Those of `workflow.yaml`. */
  diagnostics: readonly Diagnostic[];
  selection: Selection;
}

export const InspectedContext = createContext<Inspected | undefined>(undefined);

export function useInspected(): Inspected {
  return use(InspectedContext)!;
}

export interface BoundField {
  name: string;
  value: Json | undefined;
  /** Why the last change was held back, or else what is wrong with the value in the file. */
  problem: Pick<Diagnostic, 'message' | 'severity'> | undefined;
  /** `undefined` removes the key. */
  set: (value: Json | undefined) => boolean;
  apply: (change: Edit) => boolean;
  /** `set` for a keystroke: those in a row are one undo step. Gives the reason, if the value is held back. */
  type: (value: Json | undefined) => string | undefined;
}

/** Ties a control to one key of the workflow that is being inspected. */
export function useField(path: Path): BoundField {
  const { workflow, diagnostics } = useInspected();
  const [refusal, setRefusal] = useState<string>();
  const name = path.join('.');

  function attempt(change: Edit, options?: EditOptions): string | undefined {
    const written = withShorthand(workflow, change);
    const problem = shapeProblem(workflow, written);
    if (!problem) edit(workflow.slug, [written], options);
    return problem && `Not saved. ${problem}`;
  }

  function apply(change: Edit): boolean {
    const problem = attempt(change);
    setRefusal(problem);
    return !problem;
  }

  return {
    name,
    value: fieldValue(workflow, path),
    problem: refusal ? { severity: 'error', message: refusal } : diagnostics.find(({ field }) => isWithin(field, name)),
    set: (value) => apply(setField(path, value)[0]!),
    apply,
    type: (value) => attempt(setField(path, value)[0]!, { coalesce: name }),
  };
}
