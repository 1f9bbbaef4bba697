import { useMutation } from '@tanstack/react-query';
import { SendHorizontal, Zap } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Session } from '#core/domain/session/session.ts';
import { call } from '../../api/call.ts';
import { Button, IconButton } from '../../controls/button.tsx';
import { TextArea } from '../../controls/input.tsx';
import { toast } from '../../controls/toast.tsx';
import { saveAll } from '../../documents/actions.ts';
import { useBreakpoints } from '../breakpoints.tsx';
import { DeliverDialog } from './deliver-dialog.tsx';
import styles from '../debugger.module.css';

/** A follow-up to a finished session, or an answer to one that waits for input. */
export function Composer({ session }: { session: Session }): ReactNode {
  const { id, workflow, park } = session;
  const [message, setMessage] = useState('');
  const [delivering, setDelivering] = useState(false);
  const breakpoints = useBreakpoints(workflow);
  const send = useMutation({
    async mutationFn() {
      if (park) return call('sessions.deliver', { session: id, request: park.id, trigger: 'manual', message });
      await saveAll();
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
          if (event.key !== 'Enter' || event.shiftKey) return;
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
