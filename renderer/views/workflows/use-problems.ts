import { useMemo } from 'react';
import type { Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { useWorkflowDocument } from '#renderer/shared/documents/hooks.ts';

/** The problems of `workflow.yaml` itself, whose fields are those of the canvas and the forms. */
export function useOwnProblems(slug: string): readonly Diagnostic[] {
  const all = useWorkflowDocument(slug, ({ diagnostics }) => diagnostics);
  return useMemo(() => all.filter(({ file }) => file === workflowFile(slug)), [all, slug]);
}
