import { type ReactNode, useEffect, useMemo, useRef } from 'react';
import { DiffView } from '../controls/diff-view.tsx';
import { formatCount } from '../controls/format.ts';
import { Muted } from '../controls/layout.tsx';
import { Markdown } from '../controls/markdown.tsx';
import { formatOf, MARKDOWN_AT_FIRST, nameOf } from './formats.ts';
import { markDifferences } from './marked-words.ts';
import { Pair } from './pair.tsx';
import { SheetTable } from './table-view.tsx';
import { changedRows, type RowChange, sheetOf } from './table.ts';
import styles from './preview.module.css';

interface TextChangesProps {
  path: string;
  before: string;
  after: string;
  /** Compares the lines, whatever kind of file it is. */
  asSource?: boolean;
}

/** What changed in a text, in the form in which it is read: words in a document, cells in a table, else lines. */
export function TextChanges(props: TextChangesProps): ReactNode {
  const { path, before, after, asSource } = props;
  const format = asSource ? 'text' : formatOf(path);
  if (format === 'markdown' && Math.max(before.length, after.length) <= MARKDOWN_AT_FIRST) return <Words {...props} />;
  return format === 'table' ? <Cells {...props} /> : <Lines {...props} />;
}

function Lines({ path, before, after }: TextChangesProps): ReactNode {
  return <DiffView label={`Changes to ${nameOf(path)}`} before={before} after={after} />;
}

function Words({ before, after }: TextChangesProps): ReactNode {
  const earlier = useRef<HTMLDivElement>(null);
  const later = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const [from, to] = [earlier.current, later.current];
    if (!from || !to) return undefined;
    let unmark = markDifferences(from, to);
    // Markdown is plain text until its renderer has loaded.
    const observer = new MutationObserver(() => {
      unmark();
      unmark = markDifferences(from, to);
    });
    for (const element of [from, to])
      observer.observe(element, { subtree: true, childList: true, characterData: true });
    return () => {
      observer.disconnect();
      unmark();
    };
  }, []);
  return (
    <Pair
      before={
        <div ref={earlier} className={styles.document}>
          <Markdown showAddresses>{before}</Markdown>
        </div>
      }
      after={
        <div ref={later} className={styles.document}>
          <Markdown showAddresses>{after}</Markdown>
        </div>
      }
    />
  );
}

function Cells(props: TextChangesProps): ReactNode {
  const { path, before, after } = props;
  const { sheet, changes } = useMemo(() => {
    const [from, to] = [sheetOf(before, false), sheetOf(after, false)];
    const isAlike = JSON.stringify([from.captions, from.header]) === JSON.stringify([to.captions, to.header]);
    return { sheet: to, changes: isAlike ? changedRows(from.rows, to.rows) : undefined };
  }, [before, after]);
  if (!changes?.length) return <Lines {...props} />;
  const same = sheet.rows.length - changes.filter((change) => change.after).length;
  const rows = changes.map((change) => sheet.header.map((_, column) => cellOf(change, column)));
  return (
    <>
      <SheetTable {...sheet} rows={rows} label={`Changes to ${nameOf(path)}`} />
      {same > 0 && <Muted>{formatCount(same, 'other row is', 'other rows are')} the same.</Muted>}
    </>
  );
}

function cellOf({ before, after }: RowChange, column: number): ReactNode {
  const [from, to] = [before?.[column], after?.[column]];
  return from === to ? (
    to
  ) : (
    <>
      {from && <del>{from}</del>}
      {to && <ins>{to}</ins>}
    </>
  );
}
