import { GitFork, SendHorizontal, Zap } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Session } from '#core/domain/session/session.ts';
import { call } from '../../api/call.ts';
import { useAction, useQuery } from '../../api/hooks.ts';
import { Button, IconButton } from '../../controls/button.tsx';
import { TextArea } from '../../controls/input.tsx';
import { Banner } from '../../controls/states.tsx';
import { toast } from '../../controls/toast.tsx';
import { useDraft } from '../../decisions/draft.ts';
import { saveWorkflow } from '../../documents/actions.ts';
import { useMay, useWorkspace } from '../../navigation/workspace.ts';
import { useBreakpoints } from '../breakpoints.tsx';
import type { Debugging } from '../debugging.ts';
import { ForkDialog } from '../fork-dialog.tsx';
import { DeliverDialog } from './deliver-dialog.tsx';
import styles from '../debugger.module.css';

/** A follow-up to a finished session, or an answer to one that waits for input. */
export function Composer({ debugging }: { debugging: Debugging }): ReactNode {
  const { session, steps } = debugging.journal;
  const enabled = session.replies.kind === 'recording' && !session.park;
  const isOver = useQuery(
    'debug.isRecordingOver',
    { session: session.id },
    { topics: ['sessions'], key: session.id, enabled },
  );
  const [isForking, setForking] = useState(false);
  const mayFork = useMay('edit');
  const step = steps.at(-1);
  if (enabled && isOver.isPending) return null;
  if (!enabled || !isOver.data || !step) return <MessageBox session={session} />;
  return (
    <Banner
      flush
      tone="neutral"
      action={
        mayFork && (
          <Button size="sm" icon={GitFork} onClick={() => setForking(true)}>
            Go on in a fork…
          </Button>
        )
      }
    >
      The recording ends here.
      {isForking && <ForkDialog live debugging={debugging} step={step} onClose={() => setForking(false)} />}
    </Banner>
  );
}

function MessageBox({ session }: { session: Session }): ReactNode {
  const { id, workflow, park } = session;
  const [message, setMessage] = useDraft({
    id: park?.id ?? `session ${id}`.slice(0, 300),
    workspace: useWorkspace().id,
  });
  const [delivering, setDelivering] = useState(false);
  const breakpoints = useBreakpoints(workflow);
  const send = useAction({
    async mutationFn() {
      if (park) return call('sessions.deliver', { session: id, request: park.id, trigger: 'manual', message });
      await saveWorkflow(workflow);
      return call('debug.followUp', { session: id, message, breakpoints });
    },
    onSuccess: () => setMessage(''),
    onError: (error) => toast.error(error),
  });
  const isReady = message.trim() !== '' && !send.isPending;
  return (
    <div className={styles.composer}>
      <TextArea
        rows={1}
        aria-label="Message to the session"
        placeholder={park ? 'Answer…' : 'Send a follow-up…'}
        value={message}
        onChange={setMessage}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          if (isReady) send.mutate();
        }}
      />
      <IconButton icon={SendHorizontal} label="Send" keys="enter" disabled={!isReady} onClick={() => send.mutate()} />
      {park && (
        <Button icon={Zap} aria-label="Deliver an event" onClick={() => setDelivering(true)}>
          Deliver…
        </Button>
      )}
      {park && delivering && <DeliverDialog session={session} request={park.id} onClose={() => setDelivering(false)} />}
    </div>
  );
}
