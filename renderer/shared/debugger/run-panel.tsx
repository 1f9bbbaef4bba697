import { ChevronDown, Maximize2, Play, X } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { messageOf } from '#core/domain/basics/errors.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { useQuery } from '../api/hooks.ts';
import { SaveAsTestButton } from '../cases/save-as-test.tsx';
import { Button, IconButton } from '../controls/button.tsx';
import { formatDateTime } from '../controls/format.ts';
import { Menu, type MenuItem } from '../controls/menu.tsx';
import { Pane, Panes } from '../controls/panes.tsx';
import { EmptyState, Loading } from '../controls/states.tsx';
import { type Overlay, useOverlays } from '../diagram/overlay.ts';
import { runCommand } from '../navigation/commands.ts';
import { navigate } from '../navigation/route.ts';
import { SessionControls } from './controls.tsx';
import { useDebugging } from './debugging.ts';
import { type Journal, useJournal } from './feed.ts';
import { showSession, useShownSessions } from './shown.ts';
import { SidePane } from './side-pane.tsx';
import { SourceBadge } from './source-badge.tsx';
import { lookOfStatus, SessionStatus } from './status.tsx';
import { TimelinePane } from './timeline/timeline-pane.tsx';
import styles from './debugger.module.css';

const RECENT_SESSIONS = 8;

/** The session under a workflow's canvas, which it paints. Until one is chosen, it is the latest if that is open. */
export function RunPanel({ workflow }: { workflow: string }): ReactNode {
  const shown = useShownSessions((all) => all.get(workflow));
  const { data: recent = [] } = useQuery(
    'sessions.list',
    { workflow, limit: RECENT_SESSIONS },
    { topics: ['sessions'] },
  );
  const latestOpen = recent[0]?.classification === 'open' ? recent[0].sessionId : undefined;
  useEffect(() => {
    if (shown === undefined && latestOpen) showSession(workflow, latestOpen);
  }, [shown, latestOpen, workflow]);

  const choices = recent.map((summary) => choiceOf(summary, shown));
  if (shown) return <Followed key={shown} workflow={workflow} id={shown} choices={choices} />;
  return (
    <EmptyState
      title="No session is shown"
      action={
        <>
          <Button icon={Play} onClick={() => runCommand('debug.run')}>
            Start a session
          </Button>
          {recent.length > 0 && <Menu items={choices} trigger={<Button icon={ChevronDown}>Recent sessions</Button>} />}
        </>
      }
    >
      Run the workflow to watch each step here, and its path on the canvas.
    </EmptyState>
  );
}

function choiceOf(summary: Summary, shown?: string | null): MenuItem {
  const { sessionId, workflow, title, about, forkedFrom, createdAt } = summary;
  const { icon, label } = lookOfStatus(summary);
  return {
    icon,
    label: `${title ?? about ?? 'Untitled session'}${forkedFrom ? ' (fork)' : ''}`,
    description: `${label} · ${formatDateTime(createdAt)}`,
    checked: sessionId === shown,
    onSelect: () => showSession(workflow, sessionId),
  };
}

interface FollowedProps {
  workflow: string;
  choices: MenuItem[];
}

function Followed({ id, ...props }: FollowedProps & { id: string }): ReactNode {
  const { journal, error } = useJournal(id);
  if (error) {
    return (
      <EmptyState
        tone="danger"
        title="This session cannot be shown"
        action={<Button onClick={() => showSession(props.workflow, null)}>Put it away</Button>}
      >
        {messageOf(error)}
      </EmptyState>
    );
  }
  return journal ? <Shown journal={journal} {...props} /> : <Loading />;
}

/** Leaves what the Tests tab has painted as it is. */
function paint(workflow: string, overlay?: Overlay): void {
  const uncovered = useOverlays.getState()[workflow]?.uncovered;
  useOverlays.setState({ [workflow]: (overlay ?? uncovered) && { visits: {}, edgesTaken: {}, ...overlay, uncovered } });
}

function Shown({ workflow, journal, choices }: FollowedProps & { journal: Journal }): ReactNode {
  const { session } = journal;
  const { status } = session;
  const [stepId, setStepId] = useState<string>();
  const debugging = useDebugging(journal, stepId, setStepId, (id) => showSession(workflow, id));
  const { overlay, summary, stall } = debugging;
  // The canvas redraws only when the picture changes, and not at each step.
  const picture = useMemo(() => JSON.stringify(overlay), [overlay]);
  useEffect(() => paint(workflow, JSON.parse(picture)), [workflow, picture]);
  useEffect(() => () => paint(workflow), [workflow]);

  return (
    <section className={styles.panel} aria-label="Session">
      <div className={styles.bar}>
        <Menu
          items={[
            ...choices,
            'separator',
            { label: 'Put this session away', icon: X, onSelect: () => showSession(workflow, null) },
          ]}
          trigger={
            <Button size="sm" variant="ghost" className={styles.picker} title="Show another session">
              <span>{summary.title ?? summary.about ?? 'Untitled session'}</span>
              <ChevronDown size={14} />
            </Button>
          }
        />
        <SessionStatus summary={summary} stall={stall} />
        <SourceBadge journal={journal} />
        <div className={styles.controls}>
          {status !== 'running' && status !== 'paused' && <SaveAsTestButton session={session.id} workflow={workflow} />}
          <SessionControls debugging={debugging} />
          <IconButton
            size="sm"
            icon={Maximize2}
            label="Open in Sessions"
            onClick={() => navigate(['sessions', session.id], { params: { step: stepId } })}
          />
        </div>
      </div>
      <Panes id="run-panel">
        <Pane id="timeline" min={220}>
          <TimelinePane debugging={debugging} />
        </Pane>
        <Pane id="details" min={260}>
          <SidePane debugging={debugging} />
        </Pane>
      </Panes>
    </section>
  );
}
