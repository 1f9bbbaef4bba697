import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Item } from '#core/features/inbox/queue.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { IconButton } from '#renderer/shared/controls/button.tsx';
import { Muted, Row, Spacer, Stack } from '#renderer/shared/controls/layout.tsx';
import { SessionStatus } from '#renderer/shared/debugger/status.tsx';
import { headlineOf } from '#renderer/shared/decisions/words.ts';
import { hrefOf } from '#renderer/shared/navigation/route.ts';
import { useMay } from '#renderer/shared/navigation/workspace.ts';
import styles from './lists.module.css';

export interface Answered {
  item: Item;
  what: string;
}

/** Confirms an answer, and follows what its session does with it. A toast would cover the next item's buttons. */
export function LastAnswer({ item, what, onClose }: Answered & { onClose: () => void }): ReactNode {
  const { session = '', workspace } = item;
  const mayRead = useMay('read');
  const { data } = useQuery(
    'sessions.get',
    { session },
    { workspace, topics: ['sessions'], key: session, enabled: mayRead && session !== '' },
  );
  return (
    <Stack gap={1} className={styles.last} role="group" aria-label="Your last answer">
      <Row>
        <strong className={styles.clipped}>{headlineOf(item)}</strong>
        <Spacer />
        <IconButton size="sm" icon={X} label="Dismiss" onClick={onClose} />
      </Row>
      <Muted className={styles.clipped} role="status">
        {what}
      </Muted>
      {data && (
        <Row>
          <SessionStatus summary={data} />
          <a href={hrefOf(['sessions', session], { workspace })}>Open session</a>
        </Row>
      )}
    </Stack>
  );
}
