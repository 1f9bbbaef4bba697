import { useVirtualizer } from '@tanstack/react-virtual';
import { Fragment, type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useId, useMemo, useRef } from 'react';
import { ContextMenu, type MenuItem } from './menu.tsx';
import styles from './list.module.css';

interface ListProps<Item> {
  label: string;
  items: readonly Item[];
  keyOf: (item: Item) => string;
  /** The key of the selected item, which is kept in view. */
  selected?: string;
  /** On a click, and as the arrow keys move. */
  onSelect: (item: Item) => void;
  /** On Enter or a double click. */
  onOpen?: (item: Item) => void;
  /** The item's context menu. */
  menu?: (item: Item) => readonly MenuItem[];
  /** When the last rows come into view, to load more. */
  onEndReached?: () => void;
  /** A first guess in pixels. Rows are measured, and may differ. */
  rowHeight?: number;
  /** Shown when there are no items. */
  empty?: ReactNode;
  /** A row, usually a `ListRow`. It is an `option`, so it holds no buttons: use `menu`. */
  children: (item: Item) => ReactNode;
}

const PAGE_ROWS = 10;

/** A list of any length that fills its pane. Only the rows in view are drawn. */
export function List<Item>(props: ListProps<Item>): ReactNode {
  const {
    label,
    items,
    keyOf,
    selected,
    onSelect,
    onOpen,
    menu,
    onEndReached,
    rowHeight = 52,
    empty,
    children,
  } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  // oxlint-disable-next-line react/incompatible-library -- the React Compiler is not in use
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
    paddingStart: 6,
    paddingEnd: 6,
    scrollPaddingStart: 6,
    scrollPaddingEnd: 6,
    useFlushSync: false,
  });
  const current = useMemo(() => items.findIndex((item) => keyOf(item) === selected), [items, keyOf, selected]);
  const isListed = current >= 0;
  const reveal = useEffectEvent(() => virtualizer.scrollToIndex(current));
  useEffect(() => {
    if (isListed) reveal();
  }, [selected, isListed]);

  const rows = virtualizer.getVirtualItems();
  const atEnd = rows.at(-1)?.index === items.length - 1;
  const reachEnd = useEffectEvent(() => onEndReached?.());
  useEffect(() => {
    if (atEnd) reachEnd();
  }, [atEnd, items.length]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.target !== event.currentTarget || event.metaKey || event.ctrlKey || event.altKey) return;
    const targets: Record<string, number | undefined> = {
      ArrowDown: current + 1,
      ArrowUp: current - 1,
      PageDown: current + PAGE_ROWS,
      PageUp: current - PAGE_ROWS,
      Home: 0,
      End: Infinity,
      Enter: onOpen && isListed ? current : undefined,
    };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    const item = items[Math.max(0, Math.min(items.length - 1, target))] as Item;
    (event.key === 'Enter' ? onOpen : onSelect)?.(item);
  }

  if (items.length === 0) return empty;
  return (
    <div
      ref={scroller}
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-activedescendant={rows.some((row) => row.index === current) ? `${id}${current}` : undefined}
      className={styles.list}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: virtualizer.getTotalSize() }} />
      {rows.map(({ index, start }) => {
        const item = items[index] as Item;
        const option = (
          <div
            key={index}
            ref={virtualizer.measureElement}
            data-index={index}
            id={`${id}${index}`}
            role="option"
            aria-selected={index === current}
            aria-posinset={index + 1}
            aria-setsize={items.length}
            className={styles.option}
            style={{ translate: `0 ${start}px` }}
            onClick={() => onSelect(item)}
            onDoubleClick={() => onOpen?.(item)}
          >
            <Fragment key={keyOf(item)}>{children(item)}</Fragment>
          </div>
        );
        return menu ? (
          <ContextMenu key={index} items={menu(item)}>
            {option}
          </ContextMenu>
        ) : (
          option
        );
      })}
    </div>
  );
}

interface ListRowProps {
  /** An icon, before the title. */
  leading?: ReactNode;
  title: ReactNode;
  subtitle?: ReactNode;
  /** At the right of the title: a time, a count, a status. */
  trailing?: ReactNode;
}

export function ListRow({ leading, title, subtitle, trailing }: ListRowProps): ReactNode {
  return (
    <div className={styles.row}>
      {leading && <span className={styles.leading}>{leading}</span>}
      <span className={styles.title}>{title}</span>
      {trailing && <span className={styles.trailing}>{trailing}</span>}
      {subtitle && <span className={styles.subtitle}>{subtitle}</span>}
    </div>
  );
}
