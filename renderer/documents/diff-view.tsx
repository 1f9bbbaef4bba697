import { structuredPatch } from 'diff';
import { Fragment, type ReactNode, useMemo } from 'react';
import { Muted } from '../controls/layout.tsx';
import styles from './documents.module.css';

const DIFF_TIMEOUT_MS = 300;

interface Row {
  sign: string;
  text: string;
  /** In the new text. */
  number?: number;
}

const withUnixBreaks = (text: string): string => text.replaceAll('\r\n', '\n');

function hunksOf(before: string, after: string): Row[][] {
  const signed = (sign: string, text: string): string[] => text.split('\n').map((line) => sign + line);
  // Texts that take too long to compare have so little in common that one simply replaces the other.
  const hunks = structuredPatch('', '', before, after, '', '', { context: 3, timeout: DIFF_TIMEOUT_MS })?.hunks ?? [
    { newStart: 1, lines: [...signed('-', before), ...signed('+', after)] },
  ];
  return hunks.map(({ newStart, lines }) => {
    let next = newStart;
    const shown = lines.filter((line) => !line.startsWith('\\'));
    return shown.map((line) => ({
      sign: line.charAt(0),
      text: line.slice(1),
      number: line.startsWith('-') ? undefined : next++,
    }));
  });
}

/** The lines that differ between two texts, with a few around them. */
export function DiffView({ label, before, after }: { label: string; before: string; after: string }): ReactNode {
  const hunks = useMemo(() => hunksOf(withUnixBreaks(before), withUnixBreaks(after)), [before, after]);
  if (hunks.length === 0)
    return <Muted>{before === after ? 'There is no difference.' : 'Only the line endings differ.'}</Muted>;
  return (
    <div role="region" aria-label={label} tabIndex={0} className={styles.diff}>
      {hunks.map((rows, hunk) => (
        <Fragment key={hunk}>
          {hunk > 0 && <hr />}
          {rows.map(({ sign, text, number }, index) => {
            const Line = sign === '+' ? 'ins' : sign === '-' ? 'del' : 'div';
            return (
              <Line key={index} className={styles.line} data-number={number} data-sign={sign}>
                <span>{text}</span>
              </Line>
            );
          })}
        </Fragment>
      ))}
    </div>
  );
}
