import { createContext, use, useState } from 'react';
import type { Json } from '#core/domain/basics/json.ts';
import type { Edit, Path } from '#core/domain/editing/edits.ts';
import { setField } from '#core/domain/editing/operations.ts';
import type { Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { isWithin } from '#renderer/shared/diagram/workflow-graph.ts';
import type { Selection } from '#renderer/shared/documents/selection.ts';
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
  /** `undefined` removes the key. Keystrokes pass `typing`, and become one undo step. */
  set: (value: Json | undefined, typing?: boolean) => boolean;
  apply: (change: Edit) => boolean;
  /** Forgets a change that was held back. */
  reset: () => void;
}

/** Ties a control to one key of the workflow that is being inspected. */
export function useField(path: Path): BoundField {
  const { workflow, diagnostics } = useInspected();
  const [refusal, setRefusal] = useState<string>();
  const name = path.join('.');

  function apply(change: Edit, typing = false): boolean {
    const written = withShorthand(workflow, change);
    const problem = shapeProblem(workflow, written);
    setRefusal(problem);
    if (!problem) edit(workflow.slug, [written], typing ? { coalesce: name } : {});
    return !problem;
  }

  return {
    name,
    value: fieldValue(workflow, path),
    problem: refusal ? { severity: 'error', message: refusal } : diagnostics.find(({ field }) => isWithin(field, name)),
    set: (value, typing) => apply(setField(path, value)[0]!, typing),
    apply,
    reset: () => setRefusal(undefined),
  };
}
