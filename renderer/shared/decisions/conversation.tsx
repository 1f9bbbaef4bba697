import { Bot, CassetteTape, ChevronsUpDown, UserRound, Workflow } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { Conversation as Thread, Remark } from '#core/features/inbox/conversation.ts';
import { Badge, Spinner, StatusBadge } from '../controls/badge.tsx';
import { Button } from '../controls/button.tsx';
import { formatCount } from '../controls/format.ts';
import { Muted, Row } from '../controls/layout.tsx';
import { Markdown } from '../controls/markdown.tsx';
import { RelativeTime } from '../controls/relative-time.tsx';
import { looksOf } from './words.ts';
import styles from './item.module.css';

const PAGE = 50;

const SPEAKERS = {
  person: { name: 'Person', icon: UserRound },
  agent: { name: 'Agent', icon: Bot },
  workflow: { name: 'Workflow', icon: Workflow },
};

/** What was said since the request was made, or else the last thing before it. The rest is a click away. */
export function Conversation({ thread: { remarks, askedAt, owesReply, replies } }: { thread: Thread }): ReactNode {
  const [earlier, setEarlier] = useState(0);
  const recent = owesReply ? askedAt : Math.min(askedAt, remarks.length - 1);
  const start = Math.max(0, recent - earlier);

  const end = useRef<HTMLDivElement>(null);
  const [lengthAtFirst] = useState(remarks.length);
  const isNews = remarks.slice(lengthAtFirst).some(({ from }) => from === 'person');
  useEffect(() => {
    if (isNews) end.current?.scrollIntoView({ block: 'nearest' });
  }, [isNews, remarks.length]);

  if (remarks.length === 0 && !owesReply) return null;
  return (
    <div className={styles.thread} role="log" aria-label="Conversation">
      {start > 0 && (
        <Button size="sm" variant="ghost" icon={ChevronsUpDown} onClick={() => setEarlier(earlier + PAGE)}>
          Show {formatCount(Math.min(start, PAGE), 'earlier message')}
        </Button>
      )}
      {remarks.slice(start).map((remark, index) => (
        <Message key={start + index} remark={remark}>
          {remark.from === 'agent' && replies?.kind === 'recording' && (
            <Badge icon={CassetteTape}>{replies.scripted ? 'Scripted recording' : 'Recording'}</Badge>
          )}
        </Message>
      ))}
      {owesReply && (
        <Row className={styles.pending}>
          <Spinner />
          <Muted>Waiting for the agent’s message…</Muted>
        </Row>
      )}
      <div ref={end} />
    </div>
  );
}

export function Message({
  remark: { from, at, text, by, choice },
  children,
}: {
  remark: Remark;
  children?: ReactNode;
}): ReactNode {
  const { name, icon: Icon } = SPEAKERS[from];
  return (
    <div className={styles.message}>
      <span className={styles.avatar} data-tone={from === 'agent' ? 'accent' : 'neutral'}>
        <Icon size={14} />
      </span>
      <Row wrap>
        <strong>{by ?? name}</strong>
        {choice && (
          <StatusBadge {...looksOf(choice)} className={styles.chosen}>
            {choice.description}
          </StatusBadge>
        )}
        {children}
        <Muted>
          <RelativeTime time={at} />
        </Muted>
      </Row>
      {text && (from !== 'person' ? <Markdown>{text}</Markdown> : <p className={styles.verbatim}>{text}</p>)}
    </div>
  );
}
