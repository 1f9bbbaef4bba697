import { type ReactNode, useState } from 'react';
import type { Change } from '#core/verify/fingerprint/differences.ts';
import type { Tone } from '../controls/badge.tsx';
import { Button } from '../controls/button.tsx';
import { Row, Stack } from '../controls/layout.tsx';
import { type State, STATES } from './words.tsx';
import styles from './artifacts.module.css';

const CHANGE_TONES: Record<Change, Tone> = { added: 'success', changed: 'warning', removed: 'danger' };

export function ChangeMark({ change }: { change: Change }): ReactNode {
  return (
    <span className={styles.change} data-tone={CHANGE_TONES[change]}>
      {change}
    </span>
  );
}

/** A small heading over its content. */
export function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <Stack gap={2} role="group" aria-label={title}>
      <h3 className={styles.caption}>{title}</h3>
      {children}
    </Stack>
  );
}

interface ShortListProps<Item> {
  items: readonly Item[];
  /** How many are shown until the user asks for more. */
  first?: number;
  children: (item: Item) => ReactNode;
}

/** The start of a list that may be long. */
export function ShortList<Item>({ items, first = 6, children }: ShortListProps<Item>): ReactNode {
  const [limit, setLimit] = useState(first);
  const more = items.length - limit;
  return (
    <ul className={styles.plainList}>
      {items.slice(0, limit).map((item, index) => (
        <li key={index}>{children(item)}</li>
      ))}
      {more > 0 && (
        <li>
          <Row>
            <Button size="sm" variant="ghost" onClick={() => setLimit(limit + 100)}>
              Show {Math.min(more, 100)} more{more > 100 && ` of ${more.toLocaleString('en')}`}
            </Button>
          </Row>
        </li>
      )}
    </ul>
  );
}

const BAR_ORDER: Tone[] = ['success', 'danger', 'warning', 'accent', 'neutral'];

/** The share of each state, as a bar. The words beside it say the same. */
export function StateBar({ counts }: { counts: Partial<Record<State, number>> }): ReactNode {
  const byTone = Map.groupBy(Object.entries(counts), ([state]) => STATES[state as State].tone);
  return (
    <div className={styles.progress} aria-hidden>
      {BAR_ORDER.map((tone) => {
        const share = byTone.get(tone)?.reduce((sum, [, count]) => sum + count, 0);
        return share ? <span key={tone} data-tone={tone} style={{ flexGrow: share }} /> : null;
      })}
    </div>
  );
}
