import { Columns2, Copy, Ellipsis, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { codeOf } from '#core/domain/basics/errors.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { AddRowButton } from '#renderer/shared/cases/add-row.tsx';
import { SaveAsTestButton } from '#renderer/shared/cases/save-as-test.tsx';
import { IconButton } from '#renderer/shared/controls/button.tsx';
import { formatDateTime } from '#renderer/shared/controls/format.ts';
import { ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { Menu } from '#renderer/shared/controls/menu.tsx';
import { Pane, Panes } from '#renderer/shared/controls/panes.tsx';
import { ErrorState, Loading } from '#renderer/shared/controls/states.tsx';
import { SessionControls } from '#renderer/shared/debugger/controls.tsx';
import { type Debugging, useDebugging } from '#renderer/shared/debugger/debugging.ts';
import { type Journal, useJournal } from '#renderer/shared/debugger/feed.ts';
import { usePinnedWorkflow } from '#renderer/shared/debugger/pinned.ts';
import { showSession } from '#renderer/shared/debugger/shown.ts';
import { SidePane } from '#renderer/shared/debugger/side-pane.tsx';
import { SourceBadge } from '#renderer/shared/debugger/source-badge.tsx';
import { describeUsage, SessionStatus } from '#renderer/shared/debugger/status.tsx';
import { TimelinePane } from '#renderer/shared/debugger/timeline/timeline-pane.tsx';
import { isVisit } from '#renderer/shared/debugger/timeline/timeline.ts';
import { WorkflowDiagram } from '#renderer/shared/diagram/workflow-diagram.tsx';
import { hrefOf, navigate, useRoute } from '#renderer/shared/navigation/route.ts';
import { useMay } from '#renderer/shared/navigation/workspace.ts';
import { sessionActions } from './actions.ts';
import { ComparePicker } from './compare-picker.tsx';
import { ORIGINS } from './session-list.tsx';
import { useWorkflowTitles } from './workflow-titles.ts';
import styles from './sessions.module.css';

export function SessionPage({ id }: { id: string }): ReactNode {
  const { journal, error, retry } = useJournal(id);
  if (error) return <ErrorState title="This session cannot be shown" error={error} onRetry={retry} />;
  return journal ? <Loaded journal={journal} /> : <Loading />;
}

function Loaded({ journal }: { journal: Journal }): ReactNode {
  const mayEdit = useMay('edit');
  const mayDelete = useMay('administer');
  const { session } = journal;
  const { id, workflow, parent, status } = session;
  // The address only opens at a step: a browser limits how often it may change, and a scrubber would pass that.
  const [stepId, setStepId] = useState(useRoute.getState().params.step);
  const [comparing, setComparing] = useState(false);
  const debugging = useDebugging(journal, stepId, setStepId, (other) => navigate(['sessions', other]));
  const { summary, stall } = debugging;
  const workflowTitle = useWorkflowTitles().get(workflow) ?? workflow;

  function showOnCanvas(): void {
    showSession(workflow, id);
    navigate(['workflows', workflow]);
  }

  return (
    <section className={styles.page} aria-label="Session">
      <ViewHeader
        title={summary.title ?? summary.about ?? workflowTitle}
        detail={
          <>
            <SessionStatus summary={summary} stall={stall} />
            <SourceBadge journal={journal} />
          </>
        }
      >
        {mayEdit && status !== 'running' && status !== 'paused' && (
          <SaveAsTestButton session={id} workflow={workflow} />
        )}
        {mayEdit && <AddRowButton session={id} />}
        <SessionControls debugging={debugging} />
        {mayEdit && (
          <IconButton size="sm" icon={Workflow} label="Show under the workflow's canvas" onClick={showOnCanvas} />
        )}
        <IconButton size="sm" icon={Columns2} label="Compare with another session" onClick={() => setComparing(true)} />
        <Menu
          align="end"
          trigger={<IconButton size="sm" icon={Ellipsis} label="More" />}
          items={[
            {
              label: 'Copy the id',
              icon: Copy,
              description: id,
              onSelect: () => void navigator.clipboard.writeText(id),
            },
            ...(parent ? [] : sessionActions(summary, mayDelete)),
          ]}
        />
      </ViewHeader>
      {comparing && <ComparePicker summary={summary} onClose={() => setComparing(false)} />}
      <Panes id="session">
        <Pane id="timeline" min={260}>
          <Provenance summary={summary} workflow={workflowTitle} />
          <TimelinePane debugging={debugging} />
        </Pane>
        <Pane id="side" min={280}>
          <Panes id="session-side" direction="vertical">
            <Pane id="diagram" size={300} min={80}>
              <Diagram debugging={debugging} />
            </Pane>
            <Pane id="details">
              <SidePane debugging={debugging} />
            </Pane>
          </Panes>
        </Pane>
      </Panes>
    </section>
  );
}

function Provenance({ summary, workflow }: { summary: Summary; workflow: string }): ReactNode {
  const { sessionId, origin, createdAt, usage, replies, forkedFrom, parentSessionId } = summary;
  return (
    <p className={styles.provenance}>
      {parentSessionId && <a href={hrefOf(['sessions', parentSessionId])}>Back to the caller</a>}
      {(summary.title ?? summary.about) && <span>{workflow}</span>}
      {origin !== 'app' && <span>{ORIGINS[origin]}</span>}
      <span>{formatDateTime(createdAt)}</span>
      {usage && replies === 'provider' && <span>{describeUsage(usage)}</span>}
      {forkedFrom && origin !== 'import' && <Original id={forkedFrom} fork={sessionId} />}
    </p>
  );
}

function Original({ id, fork }: { id: string; fork: string }): ReactNode {
  const { error, isSuccess } = useQuery(
    'sessions.entries',
    { session: id, upTo: 0 },
    { topics: ['sessions'], key: id },
  );
  if (codeOf(error) === 'unknown-session') return <span>A fork of a session that has been deleted</span>;
  return isSuccess && <a href={hrefOf(['sessions', id], { compare: fork })}>Compare with the original</a>;
}

/** The workflow as the session had it. A click on a state goes to its next visit. */
function Diagram({ debugging: { journal, past, overlay, step, select } }: { debugging: Debugging }): ReactNode {
  const { workflow, error } = usePinnedWorkflow(past);
  if (error) return <ErrorState title="Its workflow cannot be drawn" error={error} />;
  function showVisit(state: string | undefined): void {
    const visits = journal.steps.filter((each) => isVisit(each) && each.state === state);
    const next = visits.find(({ seq }) => step && seq > step.seq) ?? visits[0];
    if (next) select(next);
  }
  return workflow && <WorkflowDiagram workflow={workflow} overlay={overlay} onSelect={showVisit} />;
}
