import { Pause, Play, RedoDot, Square } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { isFinished } from '#core/domain/session/session.ts';
import { call } from '../api/call.ts';
import { IconButton } from '../controls/button.tsx';
import { confirm } from '../controls/confirm.tsx';
import { runCommand, useCommand } from '../navigation/commands.ts';
import { useMay } from '../navigation/workspace.ts';
import { BreakpointsButton, useSessionBreakpoints } from './breakpoints.tsx';
import type { Debugging } from './debugging.ts';
import { usePinnedWorkflow } from './pinned.ts';
import { isStep } from './timeline/timeline.ts';

/** Breakpoints, pause, step, continue and cancel. A sub-workflow's session is steered from its root, and has none. */
export function SessionControls({ debugging }: { debugging: Debugging }): ReactNode {
  return !debugging.journal.session.parent && <Controls debugging={debugging} />;
}

function Controls({ debugging: { journal, stall, select } }: { debugging: Debugging }): ReactNode {
  const { session, steps } = journal;
  const { id, status, park } = session;
  const { workflow } = usePinnedWorkflow(session);
  useSessionBreakpoints(session);
  const isOpen = !isFinished(status);
  const isRunning = status === 'running' && !stall;
  const pause = park?.kind === 'breakpoint' ? park.id : undefined;
  const toolsSeen = useMemo(
    () => [...new Set(steps.flatMap((step) => (isStep(step, 'call.finished') ? step.event.tool : [])))],
    [steps],
  );

  // A model call or a tool that is under way finishes first, which can take a while.
  const [pausing, setPausing] = useState(false);
  if (pausing && !isRunning) setPausing(false);
  async function askToPause(): Promise<void> {
    await call('debug.pause', { session: id });
    setPausing(true);
  }

  async function proceed(step: boolean): Promise<void> {
    select(undefined);
    if (pause) await call('debug.proceed', { session: id, request: pause, step });
  }

  async function cancel(): Promise<void> {
    const isAgreed =
      status !== 'awaiting_decision' ||
      (await confirm({
        title: 'Cancel this session?',
        description: 'Its request leaves the inbox undecided. What it has done so far stays done.',
        confirmLabel: 'Cancel the session',
        cancelLabel: 'Keep it',
        danger: true,
      }));
    if (isAgreed) await call('sessions.cancel', { session: id });
  }

  const mayDebug = useMay('edit');
  const menu = 'Run';
  useCommand({
    id: 'debug.continue',
    title: 'Continue',
    keys: 'f5',
    menu,
    enabled: mayDebug && !!pause,
    run: () => proceed(false),
  });
  useCommand({
    id: 'debug.step',
    title: 'Step',
    keys: 'f10',
    menu,
    enabled: mayDebug && !!pause,
    run: () => proceed(true),
  });
  useCommand({
    id: 'debug.pause',
    title: 'Pause',
    keys: 'f6',
    menu,
    enabled: mayDebug && isRunning,
    run: askToPause,
  });
  useCommand({ id: 'debug.cancel', title: 'Cancel the session', keys: 'shift+f5', menu, enabled: isOpen, run: cancel });

  return (
    <>
      {mayDebug && workflow && (session.origin === 'app' || status === 'completed') && (
        <BreakpointsButton workflow={workflow} toolsSeen={toolsSeen} />
      )}
      {mayDebug && (pause ?? isRunning) && (
        <IconButton
          size="sm"
          {...(pause
            ? { icon: Play, label: 'Continue', keys: 'f5' }
            : { icon: Pause, label: pausing ? 'Pausing…' : 'Pause', keys: 'f6', busy: pausing })}
          onClick={() => runCommand(pause ? 'debug.continue' : 'debug.pause')}
        />
      )}
      {mayDebug && (pause ?? isRunning) && (
        <IconButton
          size="sm"
          icon={RedoDot}
          label="Step"
          keys="f10"
          data-repeats
          disabled={!pause}
          onClick={() => runCommand('debug.step')}
        />
      )}
      {isOpen && (
        <IconButton
          size="sm"
          icon={Square}
          label="Cancel the session"
          keys="shift+f5"
          onClick={() => runCommand('debug.cancel')}
        />
      )}
    </>
  );
}
