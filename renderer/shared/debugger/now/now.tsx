import { FileDiff, Play } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { isRetryable } from '#core/domain/session/approvals.ts';
import { isResumable } from '#core/domain/session/outcome.ts';
import { isFinished, rootOf, type Session } from '#core/domain/session/session.ts';
import { call } from '../../api/call.ts';
import { useMutation, useQuery } from '../../api/hooks.ts';
import { Button } from '../../controls/button.tsx';
import { confirm } from '../../controls/confirm.tsx';
import { DiffView } from '../../controls/diff-view.tsx';
import { formatDateTime } from '../../controls/format.ts';
import { ScrollArea, Stack } from '../../controls/layout.tsx';
import { Banner } from '../../controls/states.tsx';
import { toast } from '../../controls/toast.tsx';
import { hrefOf } from '../../navigation/route.ts';
import { useIsPublished, useMay } from '../../navigation/workspace.ts';
import type { Debugging } from '../debugging.ts';
import { Results } from '../details/files.tsx';
import { followEnd } from '../follow-end.ts';
import { useChangedSources, usePinnedWorkflow } from '../pinned.ts';
import { ModelPicker } from '../start/replies.tsx';
import { wordsOfEnding } from '../timeline/words.ts';
import { Composer } from './composer.tsx';
import { Conversation } from './conversation.tsx';
import { Decision } from './decision.tsx';
import { Paused } from './paused.tsx';
import { PlayAgent } from './play-agent.tsx';
import styles from '../debugger.module.css';

/** What the session needs from the user at this moment, or else the conversation. */
export function Now({ debugging }: { debugging: Debugging }): ReactNode {
  const { journal } = debugging;
  const { session } = journal;
  const { park, parent, status } = session;
  // A case's session ran on stand-ins that are gone, and takes no more input.
  const isSteered = !parent && session.origin !== 'case';
  const mayDebug = useMay('edit');
  if (isSteered && park) {
    const notice = <NewerVersion session={session} />;
    if (!mayDebug && (park.kind === 'person' || park.kind === 'breakpoint'))
      return (
        <Banner flush tone="neutral">
          It is paused in the debugger. An author or an administrator can go on with it.
        </Banner>
      );
    if (park.kind === 'person') return <PlayAgent key={park.id} session={session.id} park={park} notice={notice} />;
    if ('transitions' in park) return <Decision key={park.id} session={session.id} request={park.id} notice={notice} />;
    if (park.kind === 'breakpoint') {
      return (
        <ScrollArea key={park.id} className={styles.content}>
          {notice}
          <Paused journal={journal} park={park} />
        </ScrollArea>
      );
    }
  }
  return (
    <>
      <AtEnd>
        <Conversation journal={journal} />
        {status === 'completed' && <Results session={session} />}
        {parent ? (
          <Banner tone="neutral">
            This is a sub-workflow's session. It is steered from{' '}
            <a href={hrefOf(['sessions', rootOf(parent)])}>the session that began it</a>.
          </Banner>
        ) : (
          <Standing debugging={debugging} />
        )}
        {park && isSteered && <NewerVersion session={session} />}
      </AtEnd>
      {isSteered && (isFinished(status) || park?.kind === 'input') && <Composer debugging={debugging} />}
    </>
  );
}

/** Scrolls to the end as its content grows, unless the user has scrolled away from it. */
function AtEnd({ children }: { children: ReactNode }): ReactNode {
  const area = useRef<HTMLDivElement>(null);
  useEffect(() => (area.current ? followEnd(area.current) : undefined), []);
  return (
    <ScrollArea ref={area} className={styles.content}>
      <Stack>{children}</Stack>
    </ScrollArea>
  );
}

function Standing({ debugging: { journal, stall } }: { debugging: Debugging }): ReactNode {
  const { id, park, ending, state } = journal.session;
  const resume = useMutation('sessions.resume');
  const [model, setModel] = useState<string>();
  const isPublished = useIsPublished();
  const resumeButton = (label: string): ReactNode => (
    <Button size="sm" icon={Play} busy={resume.isPending} onClick={() => resume.mutate({ session: id, model })}>
      {label}
    </Button>
  );
  if (stall?.needsWorker) {
    return (
      <Banner tone="warning" title="Waiting for a worker.">
        {stall.needsWorker} The session then goes on by itself.
      </Banner>
    );
  }
  if (stall) {
    return (
      <Banner tone="warning" title="Interrupted." action={resumeButton('Resume')}>
        {stall.fault ?? 'Nothing that it finished runs again.'}
      </Banner>
    );
  }
  if (park && 'reason' in park) {
    return (
      <Banner tone="warning" title="Waiting:" action={park.kind === 'sign-off' && resumeButton('Check again')}>
        {park.reason}
        {park.kind === 'input' && park.resumeAt && ` It wakes by itself on ${formatDateTime(park.resumeAt)}.`}{' '}
        {park.kind === 'sign-off' &&
          (isPublished ? 'Answer on the machine that has the project.' : <a href={hrefOf('inbox')}>Open the inbox</a>)}
      </Banner>
    );
  }
  const canRetry = isRetryable(journal.session);
  const words = ending && wordsOfEnding(ending, state);
  return (
    words?.note && (
      <Banner
        tone={words.tone}
        icon={words.icon}
        title={`${words.title}.`}
        action={isResumable(ending) ? resumeButton('Resume') : canRetry && resumeButton('Retry the step')}
      >
        {words.note}
        {canRetry && <p>A retry keeps what succeeded. It needs no new approval unless the data has changed.</p>}
        {isResumable(ending) && <OtherModel session={journal.session} value={model} onChange={setModel} />}
      </Banner>
    )
  );
}

/** The error may be the model's own: a mistyped id, or one that is down. */
function OtherModel({
  session,
  value,
  onChange,
}: {
  session: Session;
  value?: string;
  onChange: (id: string) => void;
}): ReactNode {
  const model = usePinnedWorkflow(session).workflow?.settings.model;
  const status = useQuery('models.status', { model }, { topics: ['settings', 'files'] }).data;
  const { replies } = session;
  if (!status || replies.kind !== 'provider') return null;
  return (
    <div className={styles.otherModel}>
      <ModelPicker status={status} value={value ?? replies.model ?? ''} onChange={onChange} />
    </div>
  );
}

/** A parked session runs on the files that its turn began with, until a person moves it. */
function NewerVersion({ session }: { session: Session }): ReactNode {
  const changes = useChangedSources(session);
  async function move(): Promise<void> {
    const isAgreed = await confirm({
      title: 'Move to the current version?',
      description: 'The session stays in its state and asks again, under the workflow as it is now.',
      confirmLabel: 'Move the session',
      details: (
        <Stack>
          {changes.map(({ file, before, after }) => (
            <DiffView key={file} label={file} before={before} after={after} />
          ))}
        </Stack>
      ),
    });
    if (isAgreed) await call('sessions.moveToCurrentVersion', { session: session.id });
  }
  return (
    changes.length > 0 && (
      <Banner
        tone="neutral"
        icon={FileDiff}
        action={
          <Button size="sm" aria-label="Move to the current version" onClick={() => void move().catch(toast.error)}>
            Move…
          </Button>
        }
      >
        The workflow has changed since this turn began.
      </Banner>
    )
  );
}
