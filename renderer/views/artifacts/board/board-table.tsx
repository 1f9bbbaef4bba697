import { useVirtualizer } from '@tanstack/react-virtual';
import { SearchX } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import type { BoardArtifact } from '#core/verify/status/board.ts';
import { Muted, Row, Table } from '#renderer/shared/controls/layout.tsx';
import { RelativeTime } from '#renderer/shared/controls/relative-time.tsx';
import { EmptyState } from '#renderer/shared/controls/states.tsx';
import { Checkbox } from '#renderer/shared/controls/toggle.tsx';
import { ARTIFACT_ICONS, StateBadge } from '#renderer/shared/verification/words.tsx';
import { noteOn } from './notes.ts';
import shared from '#renderer/shared/verification/artifacts.module.css';
import styles from './board.module.css';

const ROW_HEIGHT = 36;

interface BoardTableProps {
  rows: readonly BoardArtifact[];
  selected: readonly string[];
  onSelect: (names: readonly string[]) => void;
  onOpen: (name: string) => void;
}

/** The Artifacts as rows, of which only those in view are drawn. */
export function BoardTable({ rows, selected, onSelect, onOpen }: BoardTableProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  // oxlint-disable-next-line react/incompatible-library -- the React Compiler is not in use
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: ROW_HEIGHT,
    scrollPaddingStart: ROW_HEIGHT,
    overscan: 10,
    useFlushSync: false,
  });
  const chosen = new Set(selected);
  const latest = selected.at(-1);
  const current = rows.findIndex(({ id }) => id === latest);
  const reveal = useEffectEvent(() => selected.length === 1 && current >= 0 && virtualizer.scrollToIndex(current));
  useEffect(() => void reveal(), [latest]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Enter' && latest && event.target === event.currentTarget && !event.ctrlKey && !event.metaKey)
      onOpen(latest);
    const index = { ArrowDown: current + 1, ArrowUp: current - 1, Home: 0, End: rows.length - 1 }[event.key];
    const row = index === undefined ? undefined : rows[index];
    if (!row) return;
    event.preventDefault();
    onSelect(event.shiftKey ? [...selected.filter((name) => name !== row.id), row.id] : [row.id]);
  }

  if (rows.length === 0) return <EmptyState icon={SearchX} title="No Artifact matches" />;
  const items = virtualizer.getVirtualItems();
  const ticked = rows.filter(({ id }) => chosen.has(id)).length;
  const spacer = (count: number): ReactNode => count > 0 && <tr aria-hidden style={{ height: count * ROW_HEIGHT }} />;
  return (
    <div
      ref={scroller}
      className={styles.table}
      role="group"
      aria-label="Artifact table"
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <Table aria-rowcount={rows.length + 1}>
        <thead>
          <tr>
            <th>
              <Checkbox
                hideLabel
                label="Select all"
                checked={ticked === rows.length || (ticked > 0 && 'indeterminate')}
                onChange={(on) => onSelect(on ? rows.map(({ id }) => id) : [])}
              />
            </th>
            <th>Artifact</th>
            <th>State</th>
            <th>Why</th>
            <th data-numeric>Evals</th>
            <th data-numeric>Last result</th>
          </tr>
        </thead>
        <tbody>
          {spacer(items[0]?.index ?? 0)}
          {items.map(({ index }) => {
            const row = rows[index] as BoardArtifact;
            const { id, path, state, passed, total } = row;
            const Icon = ARTIFACT_ICONS[row.kind];
            const lastAt = row.evals
              .flatMap(({ last }) => last?.completedAt ?? [])
              .sort()
              .at(-1);
            return (
              <tr
                key={id}
                aria-rowindex={index + 2}
                data-selected={chosen.has(id)}
                onClick={() => onSelect([id])}
                onDoubleClick={() => onOpen(id)}
              >
                <td onClick={(event) => event.stopPropagation()} onDoubleClick={(event) => event.stopPropagation()}>
                  <Checkbox
                    hideLabel
                    label={`Select ${id}`}
                    checked={chosen.has(id)}
                    onChange={(on) => onSelect(on ? [...selected, id] : selected.filter((name) => name !== id))}
                  />
                </td>
                <th scope="row" title={path}>
                  <Row>
                    <Icon size={14} />
                    <span className={shared.clipped}>{id}</span>
                  </Row>
                </th>
                <td>
                  <StateBadge state={state} plain />
                </td>
                <td title={noteOn(row)}>
                  <Muted>{noteOn(row)}</Muted>
                </td>
                <td data-numeric>{total > 0 && <Muted>{`${passed}/${total}`}</Muted>}</td>
                <td data-numeric>
                  <Muted>{lastAt && <RelativeTime time={lastAt} />}</Muted>
                </td>
              </tr>
            );
          })}
          {spacer(rows.length - 1 - (items.at(-1)?.index ?? -1))}
        </tbody>
      </Table>
    </div>
  );
}
