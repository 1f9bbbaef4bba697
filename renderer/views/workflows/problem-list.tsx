import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { applyFix } from '#core/domain/editing/operations.ts';
import type { Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { StatusBadge } from '#renderer/shared/controls/badge.tsx';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Muted, ScrollArea } from '#renderer/shared/controls/layout.tsx';
import { EmptyState } from '#renderer/shared/controls/states.tsx';
import { selectField } from '#renderer/shared/documents/actions.ts';
import { useWorkflowDocument } from '#renderer/shared/documents/hooks.ts';
import { selectionAt } from '#renderer/shared/documents/selection.ts';
import { revealInText } from '#renderer/shared/documents/text-pane.ts';
import { edit } from './actions.ts';
import { showSidePane, useMode } from './layout.ts';
import styles from './workflows.module.css';

const MAX_SHOWN = 200;

export function ProblemList({ slug }: { slug: string }): ReactNode {
  const { diagnostics, workflow, broken } = useWorkflowDocument(slug);
  const mode = useMode();
  if (diagnostics.length === 0) return <EmptyState icon={CircleCheck} tone="success" title="No problems" />;

  const hasForm = ({ file }: Diagnostic): boolean => file === workflowFile(slug) && !broken;
  function show(problem: Diagnostic): void {
    if (!hasForm(problem) || mode !== 'canvas') return revealInText(problem.file, problem.line, slug);
    showSidePane('inspector', true);
    selectField(slug, problem.field);
  }
  function placeOf(problem: Diagnostic): string {
    const { states, edge } = selectionAt(problem.field);
    const state = hasForm(problem) && workflow?.states.get(edge?.from ?? states[0] ?? '');
    return state ? (state.title ?? state.slug) : `${problem.file.replace(workflowFile(slug, ''), '')}:${problem.line}`;
  }

  const errorsFirst = diagnostics.toSorted((a, b) => a.severity.localeCompare(b.severity));
  return (
    <ScrollArea>
      <ul className={styles.problems} aria-label="Problems">
        {errorsFirst.slice(0, MAX_SHOWN).map((problem, index) => {
          const { severity, message, fix } = problem;
          return (
            <li key={index}>
              <button type="button" onClick={() => show(problem)}>
                <StatusBadge plain tone={severity === 'error' ? 'danger' : 'warning'}>
                  {severity === 'error' ? 'Error' : 'Warning'}
                </StatusBadge>
                <span>
                  {message} <Muted>{placeOf(problem)}</Muted>
                </span>
              </button>
              {fix && hasForm(problem) && (
                <Button size="sm" onClick={() => edit(slug, applyFix(fix))}>
                  {fix.title}
                </Button>
              )}
            </li>
          );
        })}
        {diagnostics.length > MAX_SHOWN && (
          <li>
            <Muted>{diagnostics.length - MAX_SHOWN} more show as these are fixed.</Muted>
          </li>
        )}
      </ul>
    </ScrollArea>
  );
}
