import { ChevronLeft } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import type { Problem } from '#core/features/inbox/queue.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { SearchInput } from '#renderer/shared/controls/input.tsx';
import { Toolbar, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { useIsNarrow } from '#renderer/shared/controls/narrow.ts';
import { Pane, Panes } from '#renderer/shared/controls/panes.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { SegmentedControl } from '#renderer/shared/controls/toggle.tsx';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';
import styles from './lists.module.css';

interface FrameProps {
  tab: 'waiting' | 'history';
  search: string;
  onSearch: (search: string) => void;
  /** Beside the search box. */
  tools: ReactNode;
  problems?: Problem[];
  list: ReactNode;
  /** Whether an item is chosen. On a phone, it then takes the list's place. */
  isOpen: boolean;
  /** Under the item, or on a phone under whichever is shown. */
  footer?: ReactNode;
  /** The pane at the right. */
  children: ReactNode;
}

/** What the queue and the history share: a list that can be searched, beside what is chosen in it. */
export function Frame({
  tab,
  search,
  onSearch,
  tools,
  problems = [],
  list,
  isOpen,
  footer,
  children,
}: FrameProps): ReactNode {
  const box = useRef<HTMLInputElement>(null);
  const show = (next: FrameProps['tab']): void => navigate(next === 'history' ? '/inbox/history' : '/inbox');
  useCommand({ id: 'inbox.search', title: 'Search the inbox', menu: 'Go', keys: '/', run: () => box.current?.focus() });
  useCommand({
    id: 'inbox.history',
    title: tab === 'history' ? 'Show what is waiting' : 'Show the history',
    menu: 'Go',
    keys: 'h',
    run: () => show(tab === 'history' ? 'waiting' : 'history'),
  });
  const isNarrow = useIsNarrow();
  const listing = (
    <>
      <ViewHeader title="Inbox">
        <SegmentedControl
          label="List"
          value={tab}
          onChange={show}
          options={[
            { value: 'waiting', label: 'Waiting' },
            { value: 'history', label: 'History' },
          ]}
        />
      </ViewHeader>
      <Toolbar>
        <SearchInput
          ref={box}
          className={styles.search}
          label="Search"
          maxLength={1000}
          value={search}
          onChange={onSearch}
          onKeyDown={(event) => ['Enter', 'Escape'].includes(event.key) && event.currentTarget.blur()}
        />
        {tools}
      </Toolbar>
      {problems.map(({ workspace, message }) => (
        <Banner key={workspace + message} flush tone="danger" title="Some items cannot be listed.">
          {message}
        </Banner>
      ))}
      {list}
    </>
  );
  if (isNarrow) {
    return (
      <>
        {isOpen ? (
          <>
            <Button
              variant="ghost"
              icon={ChevronLeft}
              className={styles.back}
              data-in-place-of-rail
              onClick={() => show(tab)}
            >
              {tab === 'history' ? 'History' : 'All that waits'}
            </Button>
            {children}
          </>
        ) : (
          listing
        )}
        {footer}
      </>
    );
  }
  return (
    <Panes id="inbox">
      <Pane id="list" size={320} min={260} max={520} subtle>
        {listing}
      </Pane>
      <Pane id="item" min={420}>
        {children}
        {footer}
      </Pane>
    </Panes>
  );
}
