import { ArrowLeft } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Stream } from '#core/platform/process/output.ts';
import { useQuery } from '../../api/hooks.ts';
import { Button } from '../../controls/button.tsx';
import { formatCount } from '../../controls/format.ts';
import { Muted, Row } from '../../controls/layout.tsx';
import { QueryView } from '../../controls/states.tsx';
import styles from './result.module.css';

export const STREAM_NAMES: Record<Stream, string> = { stdout: 'Output', stderr: 'Errors' };
/** How many lines are shown before and after a match that is opened. */
const CONTEXT_LINES = 50;

interface Search {
  requestId: string;
  search: string;
}

/** The lines of both streams that hold a text, in any letter case. Each opens among its neighbours. */
export function LogSearch({ sizes, ...search }: Search & { sizes: Record<Stream, number | undefined> }): ReactNode {
  const [opened, open] = useState<{ stream: Stream; line: number }>();
  if (opened) return <Context {...search} {...opened} size={sizes[opened.stream]} onBack={() => open(undefined)} />;
  const streams = (['stdout', 'stderr'] as const).filter((stream) => sizes[stream]);
  return (
    <div className={styles.log} role="group" aria-label="Matching lines" tabIndex={0}>
      {streams.map((stream) => (
        <Matches
          key={stream}
          {...search}
          stream={stream}
          size={sizes[stream]}
          onOpen={(line) => open({ stream, line })}
        />
      ))}
      {streams.length === 0 && <Muted>The log is empty.</Muted>}
    </div>
  );
}

interface InStream extends Search {
  stream: Stream;
  size?: number;
}

/** Output raises no event, so the log is read again whenever it has grown, though never twice at once. */
function useExcerpt(
  { requestId, stream, size }: InStream,
  lines: { search?: string; start: number; end?: number },
): ReturnType<typeof useQuery<'reviews.excerpt'>> {
  const query = useQuery('reviews.excerpt', { requestId, stream, ignoreCase: true, ...lines });
  const { refetch, isFetching, data } = query;
  const isBehind = data !== undefined && data.size < (size ?? 0) && !query.error;
  useEffect(() => {
    if (isBehind && !isFetching) void refetch();
  }, [isBehind, isFetching, refetch]);
  return query;
}

function Matches({ onOpen, ...where }: InStream & { onOpen: (line: number) => void }): ReactNode {
  const query = useExcerpt(where, { search: where.search, start: 1 });
  return (
    <QueryView query={query}>
      {({ lines, matched, totalLines }) => (
        <section className={styles.matches}>
          <Muted role="status">
            {STREAM_NAMES[where.stream]}: {matched.toLocaleString('en')} of {formatCount(totalLines, 'line')}
            {matched > lines.length && `. These are the first ${lines.length}.`}
          </Muted>
          {lines.map((line) => (
            <button key={line.number} type="button" title="Show in context" onClick={() => onOpen(line.number)}>
              <Line {...line} search={where.search} />
            </button>
          ))}
        </section>
      )}
    </QueryView>
  );
}

const centre = (element: HTMLElement | null): void => element?.scrollIntoView({ block: 'center' });

function Context({ line, onBack, ...where }: InStream & { line: number; onBack: () => void }): ReactNode {
  const query = useExcerpt(where, { start: Math.max(1, line - CONTEXT_LINES), end: line + CONTEXT_LINES });
  return (
    <>
      <div className={styles.log} role="group" aria-label="Around the match" tabIndex={0}>
        <QueryView query={query}>
          {({ lines }) =>
            lines.map((each) => (
              <div
                key={each.number}
                aria-current={each.number === line}
                ref={each.number === line ? centre : undefined}
              >
                <Line {...each} search={where.search} />
              </div>
            ))
          }
        </QueryView>
      </div>
      <Row className={styles.latest}>
        <Button size="sm" icon={ArrowLeft} onClick={onBack}>
          All matches
        </Button>
      </Row>
    </>
  );
}

function Line({ number, text, search }: { number: number; text: string; search: string }): ReactNode {
  const parts = text.split(new RegExp(`(${RegExp.escape(search)})`, 'iu'));
  return (
    <pre className={styles.match}>
      <span>{number}</span>
      <span>{parts.map((part, index) => (index % 2 === 1 ? <mark key={index}>{part}</mark> : part))}</span>
    </pre>
  );
}
