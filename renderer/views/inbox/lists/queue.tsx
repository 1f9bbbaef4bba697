import { AlarmClock, Inbox, PencilLine, SearchX, Square, SquareCheck } from 'lucide-react';
import { type MouseEvent, type ReactNode, useMemo, useState } from 'react';
import type { Item } from '#core/features/inbox/queue.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { Muted, Spacer } from '#renderer/shared/controls/layout.tsx';
import { List, ListRow } from '#renderer/shared/controls/list.tsx';
import { useIsNarrow } from '#renderer/shared/controls/narrow.ts';
import { RelativeTime } from '#renderer/shared/controls/relative-time.tsx';
import { EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { Checkbox } from '#renderer/shared/controls/toggle.tsx';
import { useDrafts } from '#renderer/shared/decisions/draft.ts';
import { usePlaces } from '#renderer/shared/decisions/places.ts';
import { useQueue } from '#renderer/shared/decisions/use-queue.ts';
import { headlineOf, type ItemKey, keyOf, KINDS, sourceOf } from '#renderer/shared/decisions/words.ts';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { navigate, useRoute } from '#renderer/shared/navigation/route.ts';
import { ItemPane } from '../item-pane.tsx';
import { StoppedPane } from '../stopped-pane.tsx';
import { Batch } from './batch.tsx';
import { clearFilter, filtered, FilterMenu, useFilter } from './filter.tsx';
import { Frame } from './frame.tsx';
import { type Answered, LastAnswer } from './last-answer.tsx';
import { useSelection } from './selection.ts';
import styles from './lists.module.css';

/** Only a decision can be made for many at once. Each of the other kinds needs its own look. */
function isTickable(item: Item): boolean {
  return item.kind === 'decision';
}

export function Queue(): ReactNode {
  const query = useQueue();
  const isWhole = query.data?.problems.length === 0;
  const filter = useFilter();
  // What this window has answered leaves the list at once, ahead of the core's word.
  const [answered, setAnswered] = useState<ReadonlySet<string>>(new Set());
  const [last, setLast] = useState<Answered>();
  const all = useMemo(() => query.data?.items.filter((item) => !answered.has(keyOf(item))), [query.data, answered]);
  const rows = useMemo(() => all && filtered(all, filter), [all, filter]);
  const { item, row, select } = useSelection(['inbox'], rows);

  const [ticks, setTicks] = useState<ReadonlySet<string>>(new Set());
  const tickable = useMemo(() => rows?.filter(isTickable) ?? [], [rows]);
  const ticked = tickable.filter((each) => ticks.has(keyOf(each)));
  const tickAll = (on: boolean): void => setTicks(new Set(on ? tickable.map(keyOf) : []));
  function tick(target: Item, isRange = false): void {
    const ends = [tickable.indexOf(target), tickable.findIndex((each) => keyOf(each) === [...ticks].at(-1))];
    const range = tickable.slice(Math.min(...ends), Math.max(...ends) + 1).map(keyOf);
    setTicks(
      isRange && !ends.includes(-1) ? ticks.union(new Set(range)) : ticks.symmetricDifference(new Set([keyOf(target)])),
    );
  }
  useCommand({
    id: 'inbox.tick',
    title: 'Select this decision for a batch',
    menu: 'Edit',
    keys: 'x',
    enabled: row !== undefined && isTickable(row),
    run: () => row && tick(row),
  });
  useCommand({
    id: 'inbox.tickAll',
    title: 'Select every decision',
    menu: 'Edit',
    keys: 'shift+x',
    run: () => tickAll(true),
  });
  useCommand({
    id: 'inbox.tickNone',
    title: 'Clear the selection',
    menu: 'Edit',
    keys: 'escape',
    enabled: ticked.length > 0,
    run: () => tickAll(false),
  });

  /** Takes answered items off the list, and moves on if the open one is among them. */
  function remove(keys: string[]): void {
    const gone = new Set(keys);
    setAnswered((before) => before.union(gone));
    // The user may have moved on while the answer was on its way.
    if (!item || !gone.has(keyOf(item)) || useRoute.getState().id !== item.id) return;
    // On a phone the next item's buttons would come up under the finger, with no word of this one.
    if (useIsNarrow.getState()) return select(undefined);
    const isLeft = (each: Item): boolean => !gone.has(keyOf(each));
    select(rows?.slice(row ? rows.indexOf(row) : 0).find(isLeft) ?? rows?.findLast(isLeft));
  }

  function finish(done: ItemKey, what: string): void {
    setLast(row && { item: row, what });
    remove([keyOf(done)]);
  }

  function finishBatch(keys: string[]): void {
    if (keys.length > 0) setLast(undefined);
    remove(keys);
  }

  const list = (
    <QueryView query={query}>
      {() => (
        <>
          <List
            label="Waiting"
            items={rows ?? []}
            keyOf={keyOf}
            selected={item && keyOf(item)}
            onSelect={select}
            empty={
              all?.length ? (
                <EmptyState
                  icon={SearchX}
                  title="Nothing matches"
                  action={<Button onClick={clearFilter}>Clear filters</Button>}
                />
              ) : (
                <Muted className={styles.nothing}>{isWhole && 'Nothing is waiting.'}</Muted>
              )
            }
          >
            {(each) => (
              <QueueRow item={each} isTicked={ticks.has(keyOf(each))} isTicking={ticked.length > 0} onTick={tick} />
            )}
          </List>
          {last && <LastAnswer key={keyOf(last.item)} {...last} onClose={() => setLast(undefined)} />}
          {tickable.length > 1 && (
            <div className={styles.foot}>
              <Checkbox
                label="Select all decisions"
                checked={ticked.length === tickable.length || (ticked.length > 0 && 'indeterminate')}
                onChange={tickAll}
              />
              <Spacer />
              <Muted>{formatCount(rows?.length ?? 0, 'item')}</Muted>
            </div>
          )}
        </>
      )}
    </QueryView>
  );
  return (
    <Frame
      tab="waiting"
      search={filter.search}
      onSearch={(search) => useFilter.setState({ search })}
      tools={<FilterMenu items={all ?? []} />}
      problems={query.data?.problems}
      list={list}
      isOpen={item !== undefined}
      footer={<Batch items={ticked} onDecided={finishBatch} onClose={() => tickAll(false)} />}
    >
      {item?.id.startsWith('stopped-') ? (
        <StoppedPane item={row} />
      ) : item ? (
        <ItemPane
          key={keyOf(item)}
          item={item}
          heading={row}
          waiting={all ?? []}
          onOpen={select}
          onAnswered={ticked.length > 0 ? undefined : (what) => finish(item, what)}
        />
      ) : (
        all?.length === 0 && isWhole && <AllDone />
      )}
    </Frame>
  );
}

interface QueueRowProps {
  item: Item;
  isTicked: boolean;
  /** Some row is ticked, so every row shows its box. */
  isTicking: boolean;
  onTick: (item: Item, isRange: boolean) => void;
}

function QueueRow({ item, isTicked, isTicking, onTick }: QueueRowProps): ReactNode {
  const place = usePlaces()(item);
  const hasDraft = useDrafts((drafts) => Boolean(drafts[keyOf(item)]));
  const { icon: Icon, label } = KINDS[item.kind];
  const Box = isTicked ? SquareCheck : Square;
  function onClick(event: MouseEvent): void {
    const isOnBox = event.target instanceof Element && event.target.closest('[data-tick]');
    if (!isTickable(item) || !(isOnBox || event.shiftKey || event.metaKey || event.ctrlKey)) return;
    event.stopPropagation();
    onTick(item, event.shiftKey);
  }
  return (
    <div
      className={styles.row}
      data-ticking={isTicking || undefined}
      data-ticked={isTicked || undefined}
      onClick={onClick}
    >
      <ListRow
        leading={
          <span className={styles.mark} data-tick={isTickable(item) || undefined}>
            <Icon size={16} role="img" aria-label={isTicked ? `${label}, in the batch` : label} />
            {isTickable(item) && <Box size={16} />}
          </span>
        }
        title={headlineOf(item)}
        subtitle={[
          item.hasApproved && 'You approved',
          item.handedTo && `With ${item.handedTo}`,
          item.subject ? item.title : sourceOf(item),
          place,
        ]
          .filter(Boolean)
          .join(' · ')}
        trailing={
          <>
            {item.approvals && (
              <span title="Approvals">
                {item.approvals.given}/{item.approvals.needed}
              </span>
            )}
            {hasDraft && <PencilLine size={12} role="img" aria-label="Has a draft" />}
            {item.resumeAt && <AlarmClock size={12} role="img" aria-label="Carries on by itself" />}
            <RelativeTime time={item.resumeAt ?? item.askedAt} />
          </>
        }
      />
    </div>
  );
}

function AllDone(): ReactNode {
  return (
    <EmptyState
      icon={Inbox}
      title="You are all caught up"
      action={<Button onClick={() => navigate('/inbox/history')}>See what was decided</Button>}
    >
      When a workflow needs a decision or an answer, or a check needs your sign-off, it appears here.
    </EmptyState>
  );
}
