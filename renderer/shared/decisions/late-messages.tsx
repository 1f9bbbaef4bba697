import { Check, MessageSquareWarning } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Remark } from '#core/features/inbox/conversation.ts';
import type { RequestDetail } from '#core/features/inbox/request.ts';
import { useQuery } from '../api/hooks.ts';
import { Button } from '../controls/button.tsx';
import { Banner } from '../controls/states.tsx';
import { type ItemKey, keyOf } from './words.ts';
import styles from './item.module.css';

const lastRead = new Map<string, number>();

/** How many of an item's late messages were read in this window, if it has shown the item. */
export function messagesSeen(item: ItemKey): number | undefined {
  return lastRead.get(keyOf(item));
}

interface LateMessages {
  /** How many there are, which is what a decision is bound to. */
  count: number;
  /** Those that the reader has neither written nor said that they have read. */
  unread: Remark[];
  markRead: () => void;
}

/** The messages that have come since a request was made. */
export function useLateMessages({ id, workspace, conversation }: RequestDetail): LateMessages {
  const { data: decider } = useQuery('inbox.decider', {}, { topics: ['settings'] });
  const messages = conversation?.lateMessages ?? [];
  const [read, setRead] = useState(messagesSeen({ id, workspace }) ?? 0);
  const unread = messages.slice(read).filter(({ by }) => !by || by !== decider);
  const seen = unread.length === 0 ? messages.length : read;
  useEffect(() => void lastRead.set(keyOf({ id, workspace }), seen), [id, workspace, seen]);
  return { count: messages.length, unread, markRead: () => setRead(messages.length) };
}

/** Stands by the choices, which wait for it, since the message itself may be out of view. */
export function LateMessageNotice({ unread, markRead }: LateMessages): ReactNode {
  if (unread.length === 0) return null;
  const isOne = unread.length === 1;
  return (
    <Banner
      tone="warning"
      icon={MessageSquareWarning}
      title={`${isOne ? 'A message has' : `${unread.length} messages have`} come since this was asked.`}
      action={
        <Button size="sm" icon={Check} onClick={markRead}>
          I have read {isOne ? 'it' : 'them'}
        </Button>
      }
    >
      <div className={styles.late}>
        {unread.map(({ text }, index) => (
          <q key={index}>{text}</q>
        ))}
      </div>
    </Banner>
  );
}
