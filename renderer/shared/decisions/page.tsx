import { ExternalLink } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import type { Evidence } from '#core/domain/session/parks.ts';
import type { Heading } from '#core/features/inbox/queue.ts';
import { Badge } from '../controls/badge.tsx';
import { Button } from '../controls/button.tsx';
import { Row, ScrollArea, Stack, ViewHeader } from '../controls/layout.tsx';
import { useIsNarrow } from '../controls/narrow.ts';
import { RelativeTime } from '../controls/relative-time.tsx';
import { useCommand } from '../navigation/commands.ts';
import { navigate } from '../navigation/route.ts';
import { EvidenceIndex } from './evidence.tsx';
import { usePlaces } from './places.ts';
import { KINDS, sourceOf } from './words.ts';
import styles from './item.module.css';

export function Header({
  heading,
  round = 1,
  canOpenSession = false,
}: {
  heading: Heading;
  round?: number;
  canOpenSession?: boolean;
}): ReactNode {
  const { kind, subject, session = '', workspace, askedAt } = heading;
  const place = usePlaces()(heading);
  const isNarrow = useIsNarrow();
  const openSession = (): void => navigate(['sessions', session], { params: { workspace } });
  useCommand({
    id: 'inbox.session',
    title: 'Open its session',
    menu: 'Go',
    keys: 'o',
    enabled: canOpenSession,
    run: openSession,
  });
  return (
    <ViewHeader
      icon={KINDS[kind].icon}
      title={subject && !isNarrow ? <span title={subject}>{subject}</span> : KINDS[kind].label}
      detail={
        <>
          {round > 1 && <Badge tone="accent">Round {round}</Badge>}
          <span className={styles.name}>
            {[place, sourceOf(heading)].filter(Boolean).join(' · ')} · {kind !== 'stopped' && 'asked '}
            <RelativeTime time={askedAt} />
          </span>
        </>
      }
    >
      {canOpenSession && !isNarrow && (
        <Button variant="ghost" icon={ExternalLink} onClick={openSession}>
          Open session
        </Button>
      )}
    </ViewHeader>
  );
}

export function Page({
  title,
  subject,
  children,
}: {
  title?: string;
  subject?: string;
  children: ReactNode;
}): ReactNode {
  const area = useRef<HTMLDivElement>(null);
  const isNarrow = useIsNarrow();
  const turn = (pages: number): void => area.current?.scrollBy(0, pages * 0.85 * area.current.clientHeight);
  useCommand({ id: 'inbox.pageDown', title: 'Scroll the item down', menu: 'View', keys: 'space', run: () => turn(1) });
  useCommand({
    id: 'inbox.pageUp',
    title: 'Scroll the item up',
    menu: 'View',
    keys: 'shift+space',
    run: () => turn(-1),
  });
  return (
    <ScrollArea ref={area} role="region" aria-label="Request">
      <div className={styles.page}>
        {isNarrow && subject && <strong className={styles.subject}>{subject}</strong>}
        {title && <h3 className={styles.title}>{title}</h3>}
        {children}
      </div>
    </ScrollArea>
  );
}

export function Part({
  title,
  files,
  children,
}: {
  title: string;
  files?: Evidence[];
  children: ReactNode;
}): ReactNode {
  return (
    <Stack gap={2}>
      <Row gap={0} wrap>
        <h4 className={styles.part}>{title}</h4>
        <EvidenceIndex files={files} />
      </Row>
      {children}
    </Stack>
  );
}
