import { structuredPatch } from 'diff';
import { Fragment, type ReactNode, useMemo, useState } from 'react';
import { Button } from './button.tsx';
import { Muted } from './layout.tsx';
import styles from './code.module.css';

const COMPARE_MS = 300;
const LINES_AT_FIRST = 1000;
const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', ' ': 'same', '\\': 'note' };

interface Line {
  mark: string;
  text: string;
  before?: number;
  after?: number;
  /** Unchanged lines were left out above it. */
  afterGap?: boolean;
}

const withUnixBreaks = (text: string): string => text.replaceAll('\r\n', '\n');

function compare(before: string, after: string, context: number): Line[] {
  const marked = (mark: string, text: string): string[] => text.split('\n').map((line) => mark + line);
  // Texts too different to align in time are shown as one replaced by the other, which is still a true diff.
  const hunks = structuredPatch('', '', before, after, '', '', { context, timeout: COMPARE_MS })?.hunks ?? [
    { oldStart: 1, newStart: 1, lines: marked('-', before).concat(marked('+', after)) },
  ];
  return hunks.flatMap(({ oldStart, newStart, lines }, hunk) =>
    lines.map((line, index) => {
      const mark = line.charAt(0);
      return {
        mark,
        text: line.slice(1),
        before: mark === '-' || mark === ' ' ? oldStart++ : undefined,
        after: mark === '+' || mark === ' ' ? newStart++ : undefined,
        afterGap: hunk > 0 && index === 0,
      };
    }),
  );
}

interface DiffViewProps {
  before: string;
  after: string;
  /** Its heading, such as the file's path. */
  label?: string;
  /** Unchanged lines around each change. */
  context?: number;
  maxHeight?: number;
}

/** A unified diff of two texts. Each line has `data-change`: `added`, `removed` or `same`. */
export function DiffView({ before, after, label, context = 3, maxHeight }: DiffViewProps): ReactNode {
  const lines = useMemo(
    () => compare(withUnixBreaks(before), withUnixBreaks(after), context),
    [before, after, context],
  );
  const [limit, setLimit] = useState(LINES_AT_FIRST);
  const count = (mark: string): number => lines.filter((line) => line.mark === mark).length;
  return (
    <div className={styles.code}>
      <div className={styles.diffHeading}>
        <span>{label ?? 'Changes'}</span>
        {lines.length === 0 ? (
          <Muted>{before === after ? 'No differences' : 'Only the line endings differ'}</Muted>
        ) : (
          <>
            <span data-tone="success">+{count('+')}</span>
            <span data-tone="danger">−{count('-')}</span>
          </>
        )}
      </div>
      <div className={styles.diff} role="group" aria-label={label ?? 'Changes'} tabIndex={0} style={{ maxHeight }}>
        {lines.slice(0, limit).map((line, index) => (
          <Fragment key={index}>
            {line.afterGap && <hr />}
            <div data-change={KINDS[line.mark]}>
              <span>{line.before}</span>
              <span>{line.after}</span>
              <span>{line.mark}</span>
              <code>{line.text}</code>
            </div>
          </Fragment>
        ))}
      </div>
      {lines.length > limit && (
        <Button size="sm" className={styles.more} onClick={() => setLimit(limit * 4)}>
          Show more
        </Button>
      )}
    </div>
  );
}
