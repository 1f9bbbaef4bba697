import { Code, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { delegationTarget } from '#core/domain/resources/tool-names.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { Badge } from '../controls/badge.tsx';
import type { Journal } from './feed.ts';
import { usePinnedWorkflow } from './pinned.ts';
import { SOURCES } from './status.tsx';
import { isStep } from './timeline/timeline.ts';
import styles from './debugger.module.css';

/** Whether a session could need a reply: from an agent, a grader, a rubric or any in a sub-workflow. */
export function needsReplies(workflow: Workflow): boolean {
  const states = [...workflow.states.values()];
  const parts = states.flatMap((state) => [state, ...state.before, ...state.after]);
  const grants = [workflow, ...states].flatMap(({ tools }) => tools.allow);
  return (
    parts.some(({ kind }) => kind === 'agent' || kind === 'grader' || kind === 'rubric') ||
    grants.some(({ tool }) => delegationTarget(tool) !== undefined)
  );
}

function describe(
  { session: { replies }, steps }: Journal,
  workflow?: Workflow,
): { label: string; about: string; icon: LucideIcon } {
  if (workflow && !needsReplies(workflow))
    return { icon: Code, label: 'No model', about: 'Only code and people act in this workflow.' };
  const { icon } = SOURCES[replies.kind];
  switch (replies.kind) {
    case 'provider': {
      const last = steps.findLast((step) => isStep(step, 'model.replied') && step.usage && !step.parent)?.event;
      const model = replies.model ?? (last?.type === 'model.replied' ? last.model : undefined);
      return { icon, label: model ? `Model: ${model}` : 'Model', about: 'A model writes the replies.' };
    }
    case 'person':
      return { icon, label: 'You play the agent', about: 'You write the replies. No model is called.' };
    case 'recording':
      return {
        icon,
        label: replies.scripted ? 'Scripted recording' : 'Recording',
        about: `The replies come from the recording “${replies.name}”. No model is called.`,
      };
  }
}

/** Where a session's replies come from. */
export function SourceBadge({ journal }: { journal: Journal }): ReactNode {
  const { label, about, icon } = describe(journal, usePinnedWorkflow(journal.session).workflow);
  return (
    <Badge icon={icon} title={`${label}. ${about}`} className={styles.source}>
      <span>{label}</span>
    </Badge>
  );
}
